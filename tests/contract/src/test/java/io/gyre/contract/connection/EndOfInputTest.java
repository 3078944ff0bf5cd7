package io.gyre.contract.connection;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import io.gyre.stats.LoopStats;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.concurrent.TimeUnit;

/** What a handler is given when the peer's EOF or reset comes close behind its data, or during a pause. */
class EndOfInputTest {
    @OnEveryIo
    void theLoopSleepsWhileAPeerThatHasShutItsOutputDoesNotRead(Rig rig) throws Exception {
        var reply = Bytes.copyOf(Wire.random(rig.setup.cramped ? 400_000 : 16_000_000, 1));
        var handler = new Recorder<String, Bytes>();
        var client = rig.connect(rig.serve(
                p -> p.add(Codecs.bytes()).map(Bytes::text, (Bytes b) -> b).handle(handler)));
        handler.channel().write(reply);
        client.shutdownOutput();
        Rig.await("the EOF has begun the close", () -> !handler.opened.join().isOpen());
        for (long before = -1, now;
                (now = LoopStats.of(rig.loop()).bytesWritten()) != before;
                Thread.sleep(20L * Program.SLOWNESS)) {
            before = now;
        }
        Rig.assertSleeps(rig.loop());
        assertThat(Bytes.copyOf(client.getInputStream().readAllBytes())).isEqualTo(reply);
    }

    @OnEveryIo
    void everyByteIsDeliveredBeforeTheEofThatCameWithIt(Rig rig) throws Exception {
        var received = new ByteArrayOutputStream();
        var end = Accepted.raw(rig, rig.server().receiveBufferBytes(4 * MIB), collector(received));
        end.peer().setSendBufferSize(4 * MIB);
        end.whileLoopIsBusy(() -> {
            var upload = Bulk.upload(end.peer(), Bulk.noise(MIB)).thenRun(() -> shutdownOutput(end.peer()));
            // Where the system caps socket buffers below this size, the rest follows once the loop reads.
            upload.copy().completeOnTimeout(null, 100, TimeUnit.MILLISECONDS).join();
        });
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
        Bulk.assertSame(received.toByteArray(), Bulk.noise(MIB));
    }

    @OnEveryIo
    void whatThePeerSentBeforeItClosedIsDeliveredThoughOurWriteFails(Rig rig) throws Exception {
        var received = new ByteArrayOutputStream();
        var end = Accepted.raw(rig, rig.server(), collector(received));
        Rig.callOn(end.loop(), () -> {
            end.peer().getOutputStream().write(Bulk.noise(8 * KIB).toArray());
            end.peer().close();
            return end.channel().write(Bulk.noise(16 * MIB));
        });
        end.handler().assertEnded(Kind.CONNECTION_LOST, true);
        Bulk.assertSame(received.toByteArray(), Bulk.noise(8 * KIB));
    }

    @OnEveryIo
    void anEofDuringAPauseWaitsWithoutSpinning(Rig rig) throws Exception {
        var end = pausedWithALineWaiting(rig);
        end.peer().close();
        Rig.assertSleeps(end.loop());
        assertThat(end.handler().events).containsExactly("open", "read a");
        end.channel().resumeReading();
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
        assertThat(end.handler().events).containsExactly("open", "read a", "read b", "eof", "close");
    }

    @OnEveryIo
    void aResetDuringAPauseWaitsBehindTheInputWithoutSpinning(Rig rig) throws Exception {
        var end = pausedWithALineWaiting(rig);
        Wire.reset(end.peer());
        Rig.assertSleeps(end.loop());
        end.channel().resumeReading();
        end.handler().assertEnded(Kind.CONNECTION_LOST, false);
        assertThat(end.handler().events).containsExactly("open", "read a", "read b", "close");
    }

    @OnEveryIo
    void aResetDuringAPauseWithNoInputClosesAtOnce(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.onLoop(end.channel()::pauseReading);
        Wire.reset(end.peer());
        end.handler().assertEnded(Kind.CONNECTION_LOST, false);
        assertThat(end.handler().events).containsExactly("open", "close");
    }

    @OnEveryIo
    void aResetBehindAFloodThatStoppedReceivingDoesNotSpin(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        end.onLoop(end.channel()::pauseReading);
        end.peer().getOutputStream().write(new byte[40 * KIB]);
        Rig.await("input waits", () -> Internals.chargedBytes(end.loop()) >= 16 * KIB);
        Wire.reset(end.peer());
        Rig.assertSleeps(end.loop());
        end.channel().resumeReading();
        end.handler().assertEnded(Kind.CONNECTION_LOST, false);
    }

    private static void shutdownOutput(Socket socket) {
        try {
            socket.shutdownOutput();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Probe<Buffer, Payload> collector(ByteArrayOutputStream received) {
        return new Probe<>(
                (_, in) -> received.writeBytes(in.readBytes(in.size()).toArray()));
    }

    private static Accepted<String, String> pausedWithALineWaiting(Rig rig) throws Exception {
        var end = Accepted.lines(rig, new Probe<>((channel, line) -> {
            if (line.equals("a")) {
                channel.pauseReading();
            }
        }));
        Wire.write(end.peer(), "a\nb\n");
        end.handler().next();
        return end;
    }
}
