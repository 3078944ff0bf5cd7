package io.gyre.contract.connection;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Large transfers in both directions, and many connections. */
class HeavyTrafficTest {
    private static final int PIECE_BYTES = 32 * KIB;

    /** Writes a number of bytes as fast as there is room, and counts those it reads. */
    private static class Pump implements ChannelHandler<Buffer, Payload> {
        final AtomicLong received = new AtomicLong();
        private long left;

        Pump(long bytes) {
            left = bytes;
        }

        @Override
        public void onOpen(Channel<Payload> channel) {
            onWritable(channel);
        }

        @Override
        public void onWritable(Channel<Payload> channel) {
            for (; left > 0 && channel.isWritable(); left -= PIECE_BYTES) {
                channel.write(Bulk.noise(PIECE_BYTES));
            }
        }

        @Override
        public void onRead(Channel<Payload> channel, Buffer in) {
            received.addAndGet(in.size());
            in.clear();
        }
    }

    @OnEveryTransport
    void bothEndsWriteAHundredMegabytesAtOnce(Rig rig) throws Exception {
        int total = Bulk.scaled(rig, 100 * MIB);
        var accepted = new Pump(total);
        var client = new Pump(total);
        connect(rig, rig.serve(p -> p.handle(accepted)), client);
        Rig.await("both have it all", () -> accepted.received.get() == total && client.received.get() == total);
    }

    @OnEveryTransport
    void anUploaderThatAcknowledgesEachEchoDoesNotDeadlock(Rig rig) throws Exception {
        int total = Bulk.scaled(rig, 100 * MIB);
        var acknowledgements = new AtomicLong();
        var client = new Pump(total) {
            @Override
            public void onRead(Channel<Payload> channel, Buffer in) {
                if (received.get() < total) {
                    acknowledgements.incrementAndGet();
                    channel.write(Bytes.of("!"));
                }
                super.onRead(channel, in);
            }
        };
        connect(rig, rig.serve(p -> p.handle(Channel::write)), client);
        Rig.await("all has come back", () -> client.received.get() == total + acknowledgements.get());
    }

    @OnEveryTransport
    void churningConnectionsSeeOnlyTheirOwnBytesAndEvents(Rig rig) throws Exception {
        int count = 10_000;
        Map<Long, Probe<String, String>> handlers = new ConcurrentHashMap<>();
        var server = rig.serve(p -> {
            long id = p.connection().id();
            var handler = new Probe<String, String>((channel, line) -> channel.write(line.isEmpty() ? "" + id : line));
            handlers.put(id, handler);
            return p.add(Codecs.lines()).handle(handler);
        });
        for (int done = 0; done < count; done += 50) {
            List<Socket> batch = new ArrayList<>();
            for (int i = 0; i < 50; i++) {
                var socket = new Socket(Rig.LOOPBACK, server.port());
                socket.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
                Wire.write(socket, "\n" + socket.getLocalPort() + "\n");
                batch.add(socket);
            }
            for (Socket socket : batch) {
                long id = Long.parseLong(Wire.readLine(socket));
                assertThat(Wire.readLine(socket)).isEqualTo("" + socket.getLocalPort());
                assertThat(handlers.get(id).channel().connection().remoteAddress())
                        .isEqualTo(socket.getLocalSocketAddress());
                // A reset leaves no port in TIME_WAIT, and so none is used up.
                Wire.reset(socket);
            }
        }
        assertThat(handlers).hasSize(count);
        for (var handler : handlers.values()) {
            handler.assertEnded(Kind.CONNECTION_LOST, false);
            int port = handler.channel().connection().remoteInetAddress().getPort();
            assertThat(handler.events).isEqualTo(List.of("open", "read ", "read " + port, "close"));
        }
    }

    @OnEveryTransport
    void aThousandActiveConnectionsAllProgressAndThenTheLoopSleeps(Rig rig) throws Exception {
        var server = rig.serve(p -> p.handle(Channel::write));
        List<Socket> sockets = new ArrayList<>();
        for (int i = 0; i < 1000; i++) {
            sockets.add(rig.connect(server));
        }
        Rig.await("all are accepted", () -> server.connections() == sockets.size());
        Bytes noise = Bulk.noise(4 * KIB);
        for (int round = 0; round < 3; round++) {
            int skip = round;
            // With the loop held, all are ready at once, and a small ring is sure to run out of entries and buffers.
            long before = HeldLoop.during(rig.loop(), () -> {
                for (int i = 0; i < sockets.size(); i++) {
                    sockets.get(i)
                            .getOutputStream()
                            .write(noise.slice(i + skip, i + KIB).toArray());
                }
                return Internals.turns(rig.loop());
            });
            for (int i = 0; i < sockets.size(); i++) {
                Bulk.expect(sockets.get(i), noise.slice(i + skip, i + KIB));
            }
            assertThat(Internals.turns(rig.loop()) - before)
                    .as("turns for one echo each")
                    .isLessThan(2L * sockets.size());
        }
        Rig.assertSleeps(rig.loop());
    }

    private static void connect(Rig rig, Server server, Pump pump) throws Exception {
        Rig.await(rig.client().<Payload>pipeline(p -> p.handle(pump)).connect(server.localAddress()));
    }
}
