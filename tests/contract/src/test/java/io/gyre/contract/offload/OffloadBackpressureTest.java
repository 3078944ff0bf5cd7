package io.gyre.contract.offload;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldEcho;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.MailboxProbe;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** How far input may run ahead of an offloaded handler, and its output ahead of the peer. */
class OffloadBackpressureTest {
    private static final int UPLOAD_LINES = 2 * OffLoop.BULK_LINES;

    @OnEveryIo
    void clientsThatFloodASlowHandlerAreHeldBackAndNotEvicted(Rig rig) throws Exception {

        var group = rig.group(builder -> builder.maxBufferedBytes(1_600_000));
        var server = Rig.bind(rig.server(group, group)
                .pipeline(p -> p.add(Codecs.lines()).offload((channel, _) -> {
                    Thread.sleep(2);
                    channel.write("");
                })));
        List<Future<byte[]>> answers = new ArrayList<>();
        try (var threads = Executors.newCachedThreadPool()) {
            for (int i = 0; i < 100; i++) {
                var client = rig.connect(server);
                answers.add(threads.submit(() -> {
                    Wire.write(client, ("x".repeat(999) + "\n").repeat(150));
                    return client.getInputStream().readNBytes(150);
                }));
            }
        }
        for (Future<byte[]> answer : answers) {
            assertThat(answer.get()).hasSize(150);
        }
    }

    @OnEveryIo
    void messagesThatOutliveTheirConnectionStayInTheBudgetUntilTheyAreHandled(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.maxBufferedBytes(1 << 20));
        var budget = Internals.reactor(group.next()).budget;
        var gate = new CountDownLatch(1);
        var server = Rig.bind(
                rig.server(group, group).pipeline(p -> p.add(Codecs.lines()).offload((_, _) -> gate.await())));
        var client = rig.connect(server);
        Wire.write(client, ("x".repeat(999) + "\n").repeat(20));
        Rig.await("all are in the mailbox", () -> budget.totalBytes() > 20_000);
        Wire.reset(client);
        Rig.await("the connection has closed", () -> server.connections() == 0);
        assertThat(budget.totalBytes()).isGreaterThan(20_000);
        gate.countDown();
        Rig.await("the budget is empty", () -> budget.totalBytes() == 0);
    }

    @OnEveryIo
    void theMailboxIsBoundedByCount(Rig rig) throws Exception {
        assertMailboxHolds(rig, Offload.virtualThreads().maxMessages(10), 10);
    }

    @OnEveryIo
    void theMailboxIsBoundedByTheBytesThatItsMessagesTookOnTheWire(Rig rig) throws Exception {
        assertMailboxHolds(rig, Offload.virtualThreads().maxBytes(100), 20);
    }

    @OnEveryIo
    void aMessageLargerThanTheMailboxStillFits(Rig rig) throws Exception {
        assertMailboxHolds(rig, Offload.virtualThreads().maxBytes(2), 1);
    }

    /** Every line takes five bytes on the wire. */
    private static void assertMailboxHolds(Rig rig, Offload offload, int messages) throws Exception {
        var probe = new MailboxProbe();
        var echo = new HeldEcho();
        var client = rig.connect(rig.serve(p -> probe.lines(p).offload(offload, echo)));
        echo.channel();
        String lines = "hold\n" + OffLoop.numbers(1000, 1200);
        Wire.write(client, lines);
        client.shutdownOutput();
        Rig.await(echo.holding);
        probe.awaitDecoded(messages - 1);
        OffLoop.letLoopSettle(rig);
        // The call of onOpen may still have had its place when the mailbox filled.
        assertThat(probe.decoded.get()).isBetween(messages - 1, messages);
        echo.release();
        assertThat(Wire.readToEof(client)).isEqualTo(lines);
    }

    @OnEveryIo
    void tenStalledReadersDoNotHoldAPoolOfTwoThreads(Rig rig) throws Exception {
        var pool = Offload.on(rig.closeLater(Executors.newFixedThreadPool(2)));
        List<HeldEcho> handlers = new CopyOnWriteArrayList<>();
        var server = Rig.bind(OffLoop.narrowServer(rig).pipeline(p -> {
            handlers.add(new HeldEcho());
            return p.add(Codecs.lines())
                    .<String, String>map(line -> line.equals("bulk") ? OffLoop.BULK : line, line -> line)
                    .offload(pool, handlers.getLast());
        }));
        List<Socket> stalled = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            stalled.add(rig.connect(server));
            Wire.write(stalled.getLast(), "bulk\n".repeat(OffLoop.BULK_LINES));
        }
        Rig.await("all are accepted", () -> handlers.size() == 10);
        for (HeldEcho handler : handlers) {
            var channel = handler.channel();
            Rig.await("output backs up", () -> !channel.isWritable());
        }

        var healthy = rig.connect(server);
        for (int i = 0; i < 20; i++) {
            Wire.write(healthy, i + "\n");
            assertThat(Wire.readLine(healthy)).isEqualTo(String.valueOf(i));
        }
        for (HeldEcho handler : handlers) {
            assertThat(handler.messages.size()).isLessThan(OffLoop.BULK_LINES);
        }

        stalled.getFirst().shutdownOutput();
        assertReceivesAllBulk(stalled.getFirst());
    }

    @OnEveryIo
    void aVirtualThreadThatStreamsToItsOwnChannelIsHeldBackUntilThePeerReads(Rig rig) throws Exception {
        var streamer = new Streamer();
        var client = streamer.stall(rig);
        client.shutdownOutput();
        assertReceivesAllBulk(client);
    }

    @OnEveryIo
    void aHeldBackWriterIsLetGoWhenTheConnectionIsLost(Rig rig) throws Exception {
        var streamer = new Streamer();
        Wire.reset(streamer.stall(rig));
        assertThat(streamer.reason().kind()).isEqualTo(Kind.CONNECTION_LOST);
        assertThat(streamer.written.get()).isLessThan(OffLoop.BULK_LINES);
    }

    @OnEveryIo
    void aClientThatUploadsToAnEchoServerAndAcknowledgesEachReplyDoesNotDeadlock(Rig rig) throws Exception {
        assertAcknowledgesUpload(rig, OffloadBackpressureTest::upload);
    }

    @OnEveryIo
    void aClientThatUploadsToAnEchoServerFromItsOwnCallbackDoesNotDeadlock(Rig rig) throws Exception {
        assertAcknowledgesUpload(rig, uploader -> uploader.write("upload"));
    }

    /** The client answers the echo of "upload" with the upload, and every other echo with "ack". */
    private static void assertAcknowledgesUpload(Rig rig, Consumer<Channel<String>> start) throws Exception {
        var acknowledged = new AtomicInteger();
        var server = Rig.bind(OffLoop.narrowServer(rig)
                .receiveBufferBytes(64 * 1024)
                .pipeline(p -> p.add(Codecs.lines()).handle((channel, line) -> {
                    if (line.equals("ack")) {
                        acknowledged.incrementAndGet();
                    } else {
                        channel.write(line);
                    }
                })));
        start.accept(Rig.await(OffLoop.narrowClient(rig)
                .receiveBufferBytes(64 * 1024)
                .<String>pipeline(p -> p.add(Codecs.lines())
                        .offload(Offload.virtualThreads().maxMessages(4), (channel, line) -> {
                            if (line.equals("upload")) {
                                upload(channel);
                            } else {
                                channel.write("ack");
                            }
                        }))
                .connect(server.localAddress())));
        Rig.await("every echo is acknowledged", () -> acknowledged.get() == UPLOAD_LINES);
    }

    private static void upload(Channel<String> channel) {
        for (int i = 0; i < UPLOAD_LINES; i++) {
            channel.write(OffLoop.BULK);
        }
    }

    private static void assertReceivesAllBulk(Socket client) throws IOException {
        assertThat(Wire.readToEof(client).lines().map(OffLoop.BULK::equals))
                .hasSize(OffLoop.BULK_LINES)
                .containsOnly(true);
    }

    private static final class Streamer extends Recorder<String, String> {
        final AtomicInteger written = new AtomicInteger();
        private final CompletableFuture<Thread> thread = new CompletableFuture<>();

        @Override
        public void onRead(Channel<String> channel, String line) {
            thread.complete(Thread.currentThread());
            while (written.get() < OffLoop.BULK_LINES && channel.write(OffLoop.BULK)) {
                written.incrementAndGet();
            }
        }

        /** Returns a client that has asked for the stream, and has read so little that the writer waits. */
        Socket stall(Rig rig) throws Exception {
            var client = rig.connect(Rig.bind(OffLoop.narrowServer(rig)
                    .pipeline(p -> p.add(Codecs.lines()).offload(this))));
            Wire.write(client, "go\n");
            OffLoop.awaitWaiting(Rig.await(thread));
            OffLoop.letLoopSettle(rig);
            assertThat(written.get()).isLessThan(OffLoop.BULK_LINES);
            return client;
        }
    }
}
