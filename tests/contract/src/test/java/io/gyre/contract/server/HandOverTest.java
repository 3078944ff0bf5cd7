package io.gyre.contract.server;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.bind;
import static io.gyre.contract.support.Rig.callOn;
import static io.gyre.contract.support.Wire.readLine;
import static io.gyre.contract.support.Wire.readToEof;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Attribute;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoopGroup;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** What goes along when a connection moves from its boss to a worker, and what may happen on the way. */
class HandOverTest {
    private final CompletableFuture<Channel<String>> admitted = new CompletableFuture<>();
    private final Counting counting = new Counting();
    private final Recorder<String, String> echo = new Recorder<>() {
        @Override
        public void onRead(Channel<String> channel, String line) {
            channel.write(line);
        }
    };
    private EventLoopGroup workers;
    private Server server;

    /** Passes bytes on in pairs, so that it may hold one back, and reports how many when its alarm rings. */
    private static final class Counting extends ByteStage {
        final CompletableFuture<Thread> rang = new CompletableFuture<>();
        private int count;

        void ringIn(Duration delay) {
            setAlarm(delay);
        }

        @Override
        protected void decode(Buffer in, Buffer out) {
            int even = in.size() & ~1;
            count += even;
            out.write(in, even);
        }

        @Override
        protected void encode(Buffer in, Buffer out) {
            out.write(in);
        }

        @Override
        protected void onAlarm(Channel<Payload> channel) {
            write(Bytes.of(count + " bytes\n"));
            rang.complete(Thread.currentThread());
        }
    }

    @OnEveryTransport
    void theConnectionStaysTheSameObjectAndOnlyItsLoopChanges(Rig rig) throws Exception {
        Attribute<String> user = Attribute.named("user");
        Wire.write(connect(rig, false, channel -> channel.connection().set(user, "ann")), "login\n");
        Channel<String> old = await(admitted);
        assertThat(echo.channel().connection()).isSameAs(old.connection());
        assertThat(old.connection().get(user)).isEqualTo("ann");
        assertThat(old.connection().loop()).isSameAs(workers.next());
        assertThat(List.of(rig.loop().connections(), workers.next().connections(), server.connections()))
                .containsExactly(0, 1, 1);
        assertThat(old.write("too late")).isFalse();
    }

    @OnEveryTransport
    void aClientThatKeepsStreamingLosesNoByte(Rig rig) throws Exception {
        String lines = String.join(
                        "\n",
                        IntStream.range(100_000, 160_000)
                                .mapToObj(String::valueOf)
                                .toList()) + "\n";
        Socket client = connect(rig, false, _ -> {});
        var writer = new FutureTask<>(() -> {
            Wire.write(client, "login\n" + lines);
            client.shutdownOutput();
            return null;
        });
        Thread.ofPlatform().start(writer);
        assertThat(readToEof(client).equals(lines)).as("the echo is complete").isTrue();
        writer.get();
    }

    @OnEveryTransport
    void megabytesThatTheClientHasNotReadGoAlongAndGoFirst(Rig rig) throws Exception {
        var receipt = new CompletableFuture<CompletableFuture<Void>>();
        Socket client = connect(rig, false, channel -> receipt.complete(channel.send(large(rig))));
        Wire.write(client, "login\nafter\n");
        client.shutdownOutput();
        echo.channel();
        assertThat(await(receipt)).isNotDone();
        assertThat(readToEof(client).equals(large(rig) + "\nafter\n"))
                .as("all arrives in order")
                .isTrue();
        await(await(receipt));
        assertThat(echo.reason().isOrderly()).isTrue();
    }

    @OnEveryTransport
    void aByteStageKeepsItsStateAndItsAlarmRingsOnTheWorker(Rig rig) throws Exception {
        Socket client = connect(rig, true, _ -> counting.ringIn(Duration.ofMillis(300)));
        Wire.write(client, "login\nabc\nd");
        assertThat(readLine(client)).isEqualTo("abc");
        assertThat(readLine(client)).isEqualTo("10 bytes");
        assertThat(await(counting.rang)).isSameAs(Internals.thread(workers.next()));
        Wire.write(client, "\n");
        assertThat(readLine(client)).isEqualTo("d");
    }

    @OnEveryTransport
    void anotherThreadsWritesKeepTheirOrderThroughTheMove(Rig rig) throws Exception {
        Socket client = connect(rig, true, _ -> {});
        Wire.write(client, "hello\n");
        assertThat(readLine(client)).isEqualTo("hello");
        var expected = new StringBuilder();
        for (int i = 0; i < 5000; i++) {
            if (i == 100) {
                Wire.write(client, "login\n");
            }
            if (i % 20 == 0 && !echo.opened.isDone()) {
                LockSupport.parkNanos(1000);
            }
            assertThat(counting.write(Bytes.of(i + "\n"))).isTrue();
            expected.append(i).append('\n');
        }
        echo.channel().close();
        assertThat(readToEof(client)).isEqualTo(expected.toString());
    }

    @OnEveryTransport
    void aWriteAndACloseBetweenTheLoopsAreCarriedOutOnArrival(Rig rig) throws Exception {
        Socket client = connect(rig, true, channel -> channel.write("welcome"));
        HeldLoop worker = stopHalfWay(rig, client, "login\n");
        CompletableFuture<Void> receipt = counting.send(Bytes.of("goodbye\n"));
        await(admitted).close();
        worker.release();
        assertThat(readToEof(client)).isEqualTo("welcome\ngoodbye\n");
        await(receipt);
        client.close();
        assertThat(echo.reason().kind()).isEqualTo(Kind.CLOSED);
    }

    @OnEveryTransport
    void anAbortBetweenTheLoopsEndsTheConnection(Rig rig) throws Exception {
        HeldLoop worker = stopHalfWay(rig, connect(rig, true, channel -> channel.write(large(rig))), "login\nunread");
        await(admitted).abort();
        worker.release();
        assertThat(end().kind()).isEqualTo(Kind.ABORTED);
        assertThat(end().unsent()).isTrue();
    }

    @OnEveryTransport
    void anEofBetweenTheLoopsComesAfterTheUnreadMessages(Rig rig) throws Exception {
        Socket client = connect(rig, true, _ -> {});
        HeldLoop worker = stopHalfWay(rig, client, "login\none\n");
        Wire.write(client, "two\n");
        client.shutdownOutput();
        worker.release();
        assertThat(readToEof(client)).isEqualTo("one\ntwo\n");
        assertThat(echo.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryTransport
    void aResetBetweenTheLoopsIsReported(Rig rig) throws Exception {
        Socket client = connect(rig, false, _ -> {});
        HeldLoop worker = stopHalfWay(rig, client, "login\n");
        Wire.reset(client);
        worker.release();
        assertThat(end().kind()).isEqualTo(Kind.CONNECTION_LOST);
    }

    @OnEveryTransport
    void aServerShutdownBetweenTheLoopsClosesTheConnection(Rig rig) throws Exception {
        Socket client = connect(rig, true, _ -> {});
        HeldLoop worker = stopHalfWay(rig, client, "login\nunread");
        CompletableFuture<Void> closed = server.shutdown(Duration.ofMinutes(1));
        worker.release();
        assertThat(readToEof(client)).isEmpty();
        client.close();
        await(closed);
        assertThat(end().kind()).isEqualTo(Kind.SHUTDOWN);
    }

    @OnEveryTransport
    void aGracefulShutdownBetweenTheLoopsStillSendsWhatWasWritten(Rig rig) throws Exception {
        Socket client = connect(rig, false, channel -> channel.write(large(rig)));
        HeldLoop worker = stopHalfWay(rig, client, "login\n");
        var _ = server.shutdown(Duration.ofMinutes(1));
        worker.release();
        assertThat(readToEof(client).length()).isEqualTo(large(rig).length() + 1);
    }

    @OnEveryTransport
    void aConnectionWhoseWorkersHaveEndedIsClosedAfterItsOutput(Rig rig) throws Exception {
        Socket client = connect(rig, true, channel -> channel.write(large(rig)));
        workers.close();
        Wire.write(client, "login\nunread");
        assertThat(readToEof(client).length()).isEqualTo(large(rig).length() + 1);
        client.close();
        assertThat(end().kind()).isEqualTo(Kind.SHUTDOWN);
        await(server.closed());
    }

    /** More than the kernel's buffers hold. */
    private static String large(Rig rig) {
        return "0123456789abcdef".repeat(rig.setup.cramped ? 20_000 : 400_000);
    }

    /** Connects to a server whose boss echoes lines until it reads "login". */
    private Socket connect(Rig rig, boolean withByteStage, Consumer<Channel<String>> atLogin) throws Exception {
        workers = rig.group(b -> b);
        ChannelHandler<String, String> login = (channel, line) -> {
            if (line.equals("login")) {
                atLogin.accept(channel);
                channel.admit();
                admitted.complete(channel);
            } else {
                channel.write(line);
            }
        };
        server = bind(rig.server(rig.group(), workers)
                .admission(p -> (withByteStage ? p.add(counting) : p)
                        .add(Codecs.lines())
                        .handle(login))
                .pipeline(p -> p.add(Codecs.lines()).handle(echo)));
        return rig.connect(server);
    }

    /** Returns when the connection has left the boss, and cannot arrive until the worker is released. */
    private HeldLoop stopHalfWay(Rig rig, Socket client, String input) throws Exception {
        var worker = new HeldLoop(rig, workers.next());
        Wire.write(client, input);
        Connection connection = await(admitted).connection();
        await("it has left the boss", () -> connection.loop() == workers.next());
        callOn(rig.loop(), () -> null);
        return worker;
    }

    private CloseReason end() throws Exception {
        return await(await(admitted).connection().closed());
    }
}
