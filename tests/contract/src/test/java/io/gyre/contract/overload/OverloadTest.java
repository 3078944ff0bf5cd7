package io.gyre.contract.overload;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.compression.Compression;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.http.Answer;
import io.gyre.http.BodyWriter;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.PassThrough;
import io.gyre.stage.RateLimit;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What happens when peers want more memory than there is. */
class OverloadTest {
    private static final int BUDGET = 2 * MIB;
    private static final int MESSAGE = 200 * KIB;
    private static final int CROWD = 10 * BUDGET / MESSAGE;

    private final Queue<CloseReason> cut = new ConcurrentLinkedQueue<>();

    @OnEveryTransport
    void uploadsOfTenTimesTheBudgetAreSlowedAndAllFinish(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(builder -> builder.loops(2).maxBufferedBytes(BUDGET));
        var most = new LongAccumulator(Math::max, 0);
        Server server = Rig.bind(rig.server(group, group)
                .pipeline(p -> p.add(Codecs.lengthPrefixed()).offload((channel, frame) -> {
                    most.accumulate(Internals.chargedBytes(group.next()));
                    channel.write(frame.slice(0, 4));
                })));
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < CROWD; i++) {
            clients.add(rig.connect(server));
        }
        // Every message is half read before any could finish.
        Bytes frame = frame(MESSAGE);
        var halves = clients.stream()
                .map(client -> Bulk.upload(client, frame.slice(0, MESSAGE / 5)))
                .toList();
        Rig.await("memory is short", () -> Internals.chargedBytes(group.next()) > BUDGET / 2);
        for (int i = 0; i < CROWD; i++) {
            Socket client = clients.get(i);
            halves.get(i).thenRun(() -> Bulk.upload(client, frame.slice(MESSAGE / 5, frame.size())));
        }
        for (Socket client : clients) {
            Bulk.expect(client, frame(4));
        }
        assertThat(most.get()).isLessThan(BUDGET * 3 / 2);
    }

    @OnEveryTransport
    void messagesThatInflateDoNotAllGrowAtOnce(Rig rig) throws Exception {
        byte[] frame = ByteBuffer.allocate(4 + BUDGET / 4).putInt(BUDGET / 4).array();
        assertTakeTurns(rig, p -> p.add(Compression.GZIP.stage()), Bulk.gzipped(frame));
    }

    @OnEveryTransport
    void messagesUnderARateLimitDoNotAllGrowAtOnce(Rig rig) throws Exception {
        var shared = RateLimit.perSecond(16 * MIB);
        assertTakeTurns(rig, p -> p.add(shared.reads()), frame(MESSAGE));
    }

    @OnEveryTransport
    void messagesThatInflateGreatlyEachGetATurnOfTheirOwn(Rig rig) throws Exception {
        var turns = new ConcurrentLinkedQueue<Long>();
        Socket client = rig.connect(Rig.bind(rig.server()
                .pipeline(p -> p.add(Codecs.lines())
                        .add(new PassThrough<String, String>() {
                            @Override
                            public void onRead(Channel<String> channel, String line) throws Exception {
                                countInflated(MIB);
                                super.onRead(channel, line);
                            }
                        })
                        .handle((channel, line) -> {
                            turns.add(Internals.turns(channel.loop()));
                            channel.write(line);
                        }))));
        Wire.write(client, "x\n".repeat(100));
        Bulk.expect(client, Bytes.of("x\n".repeat(100)));
        assertThat(Set.copyOf(turns)).hasSizeGreaterThanOrEqualTo(50);
    }

    /** For stages that pause for a moment, again and again, in the midst of a message. */
    private static void assertTakeTurns(Rig rig, UnaryOperator<ChannelPipeline<Buffer, Payload>> stage, Bytes message)
            throws Exception {
        EventLoopGroup group = rig.group(builder -> builder.loops(1).maxBufferedBytes(BUDGET));
        var most = new LongAccumulator(Math::max, 0);
        var whole = new AtomicLong();
        Server server = Rig.bind(rig.server(group, group)
                .pipeline(p -> stage.apply(p).add(Codecs.lengthPrefixed()).handle((_, _) -> {
                    most.accumulate(Internals.chargedBytes(group.next()));
                    whole.incrementAndGet();
                })));
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < CROWD / 2; i++) {
            clients.add(rig.connect(server));
        }
        clients.forEach(client -> Bulk.upload(client, message));
        Rig.await("all are whole", () -> whole.get() == clients.size());
        assertThat(most.get()).isLessThan(BUDGET * 7 / 4);
    }

    @OnEveryTransport
    void aSmallRequestIsServedWhileLargeOnesWaitAndThoseThatStalledGo(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(builder -> builder.maxBufferedBytes(BUDGET));
        Server server = Rig.bind(rig.server(group, group)
                .pipeline(p -> p.add(Codecs.lengthPrefixed()).handle(new ChannelHandler<>() {
                    @Override
                    public void onRead(Channel<Bytes> channel, Bytes frame) {
                        channel.write(frame);
                    }

                    @Override
                    public void onClose(Channel<Bytes> channel, CloseReason reason) {
                        cut.add(reason);
                    }
                })));
        for (int i = 0; i < 20; i++) {
            Bulk.upload(rig.connect(server), frame(MESSAGE).slice(0, MESSAGE - 1));
        }
        Rig.await("memory is short", () -> Internals.chargedBytes(group.next()) > BUDGET / 2);
        Socket quiet = rig.connect(server);
        Bulk.upload(quiet, frame(4));
        Bulk.expect(quiet, frame(4));

        if (!rig.setup.cramped) {
            Rig.await("a stalled holder goes", () -> !cut.isEmpty());
            assertThat(cut)
                    .allMatch(reason -> reason.kind() == Kind.LIMIT_EXCEEDED
                            && reason.message().contains("maxBufferedBytes"));
        }
    }

    @ParameterizedTest
    @EnumSource
    void streamedBodiesThatHandlersCollectAreChargedAndAllFinish(HttpVersion version) throws Exception {
        var rig = new Rig(Setup.NIO);
        EventLoopGroup group = rig.group(builder -> builder.loops(1).maxBufferedBytes(BUDGET));
        var http = HttpServer.builder(request -> Answer.later(
                        request.stream().collect(MESSAGE).thenApply(body -> Response.ofText("" + body.size()))))
                .streaming(_ -> true);
        String url = "http://127.0.0.1:"
                + Rig.bind(rig.server(group, group).pipeline(http.build())).port();
        HttpClient client =
                rig.closeLater(HttpClient.builder(rig.client()).only(version).build());
        var writers = Stream.generate(BodyWriter::new).limit(CROWD / 4).toList();
        var responses = writers.stream()
                .map(writer -> client.send(Request.post(url).body(writer.stream())))
                .toList();
        writers.forEach(writer -> writer.write(Bulk.noise(MESSAGE)));
        Rig.await("memory is short", () -> Internals.chargedBytes(group.next()) > BUDGET / 2);
        Thread.sleep(200);
        assertThat(Internals.chargedBytes(group.next())).isBetween(BUDGET / 2L, BUDGET * 2L);
        writers.forEach(BodyWriter::finish);
        for (var response : responses) {
            assertThat(Rig.await(response).body().text()).isEqualTo("" + MESSAGE);
        }
        Rig.await("all is released", () -> Internals.chargedBytes(group.next()) < 16 * KIB);
    }

    @OnEveryTransport
    void requestsThatOutliveTheirConnectionsStayCharged(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(builder -> builder.maxBufferedBytes(BUDGET));
        var begun = new Semaphore(0);
        var go = new CompletableFuture<Void>();
        Server server = Rig.bind(rig.server(group, group)
                .pipeline(HttpServer.builder(request -> {
                            begun.release();
                            go.join();
                            return Response.ofText(request.method());
                        })
                        .offload()
                        .build()));
        try {
            for (int i = 0; i < 3; i++) {
                Socket client = rig.connect(server);
                Wire.write(
                        client,
                        "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: " + MESSAGE + "\r\n\r\n" + "b".repeat(MESSAGE));
                begun.acquire();
                Wire.reset(client);
            }
            Rig.await("the resets are seen", () -> server.connections() == 0);
            assertThat(Rig.callOn(group.next(), () -> Internals.chargedBytes(group.next())))
                    .isGreaterThan(3 * MESSAGE);
        } finally {
            go.complete(null);
        }
        Rig.await("all is released", () -> Internals.chargedBytes(group.next()) == 0);
    }

    @OnEveryTransport
    void finishedRepliesWaitTheirTurnAndDoNotEndTheConnection(Rig rig) throws Exception {
        int size = Bulk.scaled(rig, MIB) / 16;
        var answered = new AtomicLong();
        Socket client = rig.connect(Rig.bind(OffLoop.narrowServer(rig)
                .maxQueuedOutputBytes(4L * size)
                .pipeline(p -> p.add(Codecs.lengthPrefixed()).respond((_, _) -> {
                    answered.incrementAndGet();
                    return Bulk.noise(size);
                }))));
        Bulk.upload(client, Bytes.of("\0\0\0\0".repeat(32)));
        Bulk.awaitStandstill(answered);
        for (int i = 0; i < 32; i++) {
            Bulk.expect(client, frame(size));
        }
    }

    private static Bytes frame(int size) {
        return new Buffer().writeInt(size).write(Bulk.noise(size)).readBytes(size + 4);
    }
}
