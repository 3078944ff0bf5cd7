package io.gyre.contract.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Connection;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The same random clients, many at once, must look the same to a handler on every transport. */
class TransportsAgreeTest {
    private static final int CLIENTS = 150;
    private static final int UPLOADERS = 24;
    private static final long SEED = Long.getLong("gyre.seed", 1);

    enum Load {
        IDLE,
        /** The loop naps in every turn, so that a client's data, FIN and reset are all there when it looks. */
        BUSY,
        /** Other clients send as fast as the loop reads. */
        FLOODED
    }

    @ParameterizedTest
    @EnumSource
    void randomClientsEndInTheSameCallbacksAndReasons(Load load) throws Exception {
        var random = new Random(SEED ^ load.name().hashCode());
        List<ClientScript> scripts =
                Stream.generate(() -> ClientScript.draw(random)).limit(CLIENTS).toList();
        List<String> first = null;
        for (Rig rig : Rig.all().toList()) {
            try (rig;
                    var _ = new Background(rig, load)) {
                List<String> endings = play(rig, scripts);
                first = first == null ? endings : first;
                for (int i = 0; i < CLIENTS; i++) {
                    ClientScript script = scripts.get(i);
                    assertThat(endings.get(i)).as("%s on %s", script, rig).isIn(script.rightEndings());
                    if (script.ending() != ClientScript.Ending.FIN_THEN_RESET) {
                        assertThat(endings.get(i)).as("%s on %s", script, rig).isEqualTo(first.get(i));
                    }
                }
                assertThat(rig.warnings).isEmpty();
            }
        }
    }

    /** It counts turns rather than time, from when the request is with the kernel. */
    @OnEveryTransport
    void aQuietClientIsReadWithinAFewTurnsWhileOthersFloodTheLoop(Rig rig) throws Exception {
        var reactor = Internals.reactor(rig.loop());
        Socket quiet = rig.connect(rig.serve(
                p -> p.add(Codecs.lines()).handle((channel, _) -> channel.write("" + reactor.turns()))));
        try (var flood = new Background(rig, Load.FLOODED)) {
            for (int i = 0; i < 50; i++) {
                Wire.write(quiet, "\n");
                long asked = reactor.turns();
                assertThat(Long.parseLong(Wire.readLine(quiet)) - asked).isLessThan(10);
            }
            flood.awaitProgressOfAll();
        }
    }

    private static List<String> play(Rig rig, List<ClientScript> scripts) throws Exception {
        Map<Integer, Witness> byPort = new ConcurrentHashMap<>();
        Server server = rig.serve(p -> p.add(Codecs.lengthPrefixed())
                .handle(byPort.get(p.connection().remoteInetAddress().getPort())));
        List<Witness> witnesses = scripts.stream().map(Witness::new).toList();
        List<Callable<Void>> clients = new ArrayList<>();
        for (Witness witness : witnesses) {
            var socket = rig.closeLater(new Socket());
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
            socket.bind(new InetSocketAddress(Rig.LOOPBACK, 0));
            byPort.put(socket.getLocalPort(), witness);
            clients.add(() -> {
                socket.connect(Loops.address(server));
                witness.script.play(socket);
                return null;
            });
        }
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Void> client : threads.invokeAll(clients, Rig.PATIENCE_SECONDS, SECONDS)) {
                client.get();
            }
        }
        Rig.await(
                "every connection has closed on " + rig,
                () -> server.connections() == 0 && witnesses.stream().allMatch(witness -> witness.ending.isDone()));
        return witnesses.stream().map(witness -> witness.ending.join()).toList();
    }

    /** Checks that a script's frames come intact and in order, and sums up how its connection ended. */
    private static final class Witness implements ChannelHandler<Bytes, Bytes> {
        final ClientScript script;
        final CompletableFuture<String> ending = new CompletableFuture<>();
        private final StringJoiner seen = new StringJoiner(", ");
        private int frames = -1;

        Witness(ClientScript script) {
            this.script = script;
        }

        @Override
        public void onOpen(Channel<Bytes> channel) {
            frames++;
        }

        @Override
        public void onRead(Channel<Bytes> channel, Bytes frame) {
            if (seen.length() > 0 || !frame.equals(script.frames().get(frames++))) {
                seen.add("a wrong frame");
            }
            if (script.answered()) {
                channel.write(Bytes.EMPTY);
            }
        }

        @Override
        public void onEof(Channel<Bytes> channel) {
            seen.add(completeness()).add("eof");
            channel.close();
        }

        @Override
        public void onError(Channel<Bytes> channel, Exception cause) {
            seen.add(completeness()).add("error");
        }

        @Override
        public void onClose(Channel<Bytes> channel, CloseReason reason) {
            ending.complete(
                    seen.add(frames < 0 ? "never opened" : reason.kind().name()).toString());
        }

        private String completeness() {
            return frames == script.frames().size() ? "all frames" : frames + " frames";
        }
    }

    /** Keeps the rig's loop under a load until it is closed. */
    private static final class Background implements AutoCloseable {
        private final ExecutorService threads = Executors.newCachedThreadPool();
        private final Map<Connection, Long> uploaded = new ConcurrentHashMap<>();
        private final List<Socket> uploaders = new ArrayList<>();

        Background(Rig rig, Load load) throws Exception {
            if (load == Load.BUSY) {
                rig.loop().scheduleWithFixedDelay(() -> LockSupport.parkNanos(3_000_000), 0, 1, NANOSECONDS);
            } else if (load == Load.FLOODED) {
                // Slower than its clients, so that there is always more to read.
                Server sink = rig.serve(p -> p.handle((channel, in) -> {
                    uploaded.merge(channel.connection(), (long) in.size(), Long::sum);
                    in.clear();
                    LockSupport.parkNanos(100_000);
                }));
                for (int i = 0; i < UPLOADERS; i++) {
                    Socket uploader = rig.connect(sink);
                    uploaders.add(uploader);
                    threads.submit(() -> upload(uploader));
                }
                awaitProgressOfAll();
            }
        }

        private static Void upload(Socket socket) throws IOException {
            byte[] block = new byte[1 << 20];
            while (true) {
                socket.getOutputStream().write(block);
            }
        }

        void awaitProgressOfAll() {
            Map<Connection, Long> before = Map.copyOf(uploaded);
            Rig.await(
                    "every uploader has been served",
                    () -> uploaded.size() == UPLOADERS
                            && uploaded.entrySet().stream()
                                    .allMatch(now -> now.getValue() - before.getOrDefault(now.getKey(), 0L) > 200_000));
        }

        @Override
        public void close() throws IOException {
            for (Socket uploader : uploaders) {
                Wire.reset(uploader);
            }
            threads.close();
        }
    }
}
