package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LoginAndFieldsTest {
    private record Point(int x, long y) {
        static Point read(Buffer in) {
            return new Point(in.readInt(), in.readLong());
        }

        void write(Buffer out) {
            out.writeInt(x).writeLong(y);
        }
    }

    @Test
    void anOffloadedLoginCanAdmitWithRequestsAlreadyBehindIt() {
        Simulation.run(30, simulation -> {
            Server server = new ServerBootstrap(simulation.group(2))
                    .admission(p -> p.add(Codecs.lines()).offload((channel, _) -> {
                        channel.write("welcome");
                        channel.admit();
                    }))
                    .pipeline(p -> p.add(Codecs.lines()).handle(Channel::write))
                    .bind(0)
                    .join();
            assertThat(simulation.connect(server).write("secret\na\nb\n").readText())
                    .isEqualTo("welcome\na\nb\n");
        });
    }

    @Test
    void fieldsAreReadFromTheirOwnFrameAloneAndAShortOneIsBadInput() {
        Simulation.run(10, simulation -> {
            var closed = new CompletableFuture<CloseReason>();
            Server server = simulation.serve(p -> {
                p.connection().closed().thenAccept(closed::complete);
                return p.add(Codecs.lengthPrefixed())
                        .add(Codecs.fields(Point::read, Point::write))
                        .handle((channel, point) -> channel.write(new Point(point.x + 1, point.y + 1)));
            });
            var frames = new Buffer().writeInt(13).writeInt(1).writeLong(2).writeByte(9);
            frames.writeInt(4).writeInt(3).writeInt(12).writeInt(4).writeLong(5);
            Peer peer = simulation.connect(server).write(frames.readBytes(frames.size()));
            assertThat(peer.read())
                    .isEqualTo(
                            new Buffer().writeInt(12).writeInt(2).writeLong(3).readBytes(16));
            simulation.runUntil(closed::isDone);
            assertThat(closed.join().kind()).isEqualTo(Kind.BAD_INPUT);
            assertThat(closed.join().message()).contains("4 bytes is too short");
        });
    }
}
