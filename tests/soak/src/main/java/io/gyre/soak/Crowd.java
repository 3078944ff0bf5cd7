package io.gyre.soak;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.client.PoolLimits;
import io.gyre.codec.Codecs;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.Timer;
import io.gyre.tls.ClientTls;
import io.gyre.tls.Trust;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Visitors who all at once ask a {@link CrowdServer} for several times its memory budget. Each honest one must get all its bytes.
 * Among them others stall half-way or read nothing, and vanish when they like. It uses only Gyre's clock and threads, so it
 * also runs in a simulation.
 */
final class Crowd {
    private static final int HONEST_FOR_EACH_RUDE = 10;
    private static final int SERVICES = 5;
    private static final int HTTP_2_CLIENTS = 4;

    private final EventLoopGroup group;
    private final Bootstrap bootstrap;
    private final ClientTls tls;
    private final List<Integer> ports;
    private final long budgetBytes;
    private final Bytes body;

    /** {@code ports} are those of {@link CrowdServer#start}. */
    Crowd(EventLoopGroup group, Trust trust, List<Integer> ports, long budgetBytes) {
        this.group = group;
        this.ports = ports;
        bootstrap = new Bootstrap(group).connectTimeout(Side.NEVER);
        tls = ClientTls.builder(trust).handshakeTimeout(Side.NEVER).build();
        body = CrowdServer.pattern((int) Math.min(budgetBytes / 16, 1_000_000));
        this.budgetBytes = budgetBytes;
    }

    /** Asks for so many times the budget. Completes with the number of honest visitors when they are all done, or fails with the first that is let down. */
    CompletableFuture<Integer> visit(int budgets, RandomGenerator random) {
        // A visitor of the room asks for little.
        int visitors = (int) (budgets * budgetBytes / body.size() * SERVICES / (SERVICES - 1));
        // HTTP/1.1 has one client, and HTTP/2 several, each of which shares its connections among many visitors.
        List<HttpClient> clients = IntStream.rangeClosed(0, HTTP_2_CLIENTS)
                .mapToObj(index -> HttpClient.builder(bootstrap)
                        .tls(tls)
                        .only(index == 0 ? HttpVersion.HTTP_1_1 : HttpVersion.HTTP_2)
                        .pool(PoolLimits.DEFAULT.maxChannels(visitors).acquireTimeout(Side.NEVER))
                        .responseTimeout(Side.NEVER)
                        .pingInterval(Side.NEVER)
                        .build())
                .toList();
        var over = new CompletableFuture<Integer>();
        var left = new AtomicInteger(visitors);
        for (int i = 0; i < visitors; i++) {
            boolean secure = random.nextBoolean();
            int service = i % SERVICES;
            HttpClient http = clients.get(random.nextBoolean() ? 0 : 1 + random.nextInt(HTTP_2_CLIENTS));
            if (random.nextInt(HONEST_FOR_EACH_RUDE) == 0) {
                beRude(secure, random.nextInt(3), Duration.ofMillis(1L << random.nextInt(16)), over);
            }
            String origin = (secure ? "s" : "") + "://" + Side.HOST + ":" + ports.get(secure ? 1 : 0);
            CompletableFuture<?> visit = switch (service) {
                case 0 -> upload(http, "http" + origin);
                case 1 -> download(http, "http" + origin);
                case 2 -> echo(http, "ws" + origin, random.nextBoolean());
                case 3 -> listen(http, "ws" + origin, "visitor" + i);
                default -> call(secure);
            };
            visit.whenComplete((_, failure) -> {
                if (failure != null) {
                    over.completeExceptionally(new IllegalStateException(
                            "service " + service + (secure ? " on TLS" : "") + " failed: " + failure, failure));
                } else if (left.decrementAndGet() == 0) {
                    over.complete(visitors);
                }
            });
        }
        return over.whenComplete((_, _) -> clients.forEach(HttpClient::close));
    }

    private CompletableFuture<?> upload(HttpClient http, String origin) {
        return http.send(Request.post(origin + "/upload").body(body))
                .thenAccept(response -> expect(response.text().equals(CrowdServer.checksum(body)), response));
    }

    private CompletableFuture<?> download(HttpClient http, String origin) {
        return http.send(Request.get(origin + "/download?size=" + body.size()))
                .thenAccept(response -> expect(response.body().equals(body), response));
    }

    private CompletableFuture<?> echo(HttpClient http, String origin, boolean compressed) {
        var visit = new Visit<Message>(Message.binary(body), Message.binary(body)::equals);
        return WebSocket.DEFAULT
                .compression(compressed)
                .connect(http, origin + "/echo", p -> p.handle(visit))
                .thenCompose(_ -> visit.done);
    }

    /** Speaks once, and listens until it hears itself, with no number left out. */
    private CompletableFuture<?> listen(HttpClient http, String origin, String name) {
        var last = new AtomicLong();
        var visit = new Visit<Message>(Message.text(name + " " + "x".repeat(9000)), message -> {
            String[] words = ((Message.Text) message).text().split(" ", 3);
            long number = Long.parseLong(words[0]);
            long previous = last.getAndSet(number);
            expect(previous == 0 || number == previous + 1, "broadcast " + number + " after " + previous);
            return words[1].equals(name);
        });
        return WebSocket.DEFAULT
                .connect(http, origin + "/room", p -> p.handle(visit))
                .thenCompose(_ -> visit.done);
    }

    private CompletableFuture<?> call(boolean secure) {
        var visit = new Visit<>(body, body::equals);
        return bootstrap
                .pipeline(p -> secured(p, secure).add(Codecs.lengthPrefixed()).handle(visit))
                .connect(Side.HOST, ports.get(secure ? 3 : 2))
                .thenCompose(_ -> visit.done);
    }

    private void beRude(boolean secure, int manner, Duration stay, CompletableFuture<?> over) {
        Bytes start = switch (manner) {
            case 0 -> Bytes.of("GET /download?size=" + body.size() + " HTTP/1.1\r\nHost: a\r\n\r\n");
            case 1 -> Bytes.of("POST /upload HTTP/1.1\r\nHost: a\r\nContent-Length: " + (body.size() + 1) + "\r\n\r\n");
            default -> new Buffer().writeInt(body.size() + 1).readBytes(4);
        };
        bootstrap
                .<Payload>pipeline(p -> secured(p, secure).handle((_, _) -> {}))
                .connect(Side.HOST, ports.get((manner == 2 ? 2 : 0) + (secure ? 1 : 0)))
                .thenAccept(channel -> {
                    channel.pauseReading();
                    channel.write(start);
                    channel.write(manner == 0 ? start : body);
                    Timer leaving = group.next().schedule(channel::abort, stay);
                    over.whenComplete((_, _) -> {
                        leaving.cancel();
                        channel.abort();
                    });
                });
    }

    private ChannelPipeline<Buffer, Payload> secured(ChannelPipeline<Buffer, Payload> pipeline, boolean secure) {
        return secure ? pipeline.add(tls.stage(Side.HOST)) : pipeline;
    }

    private static void expect(boolean condition, Object what) {
        if (!condition) {
            throw new IllegalStateException("wrong: " + what);
        }
    }

    /** Sends one message, and closes when it has read the one that it waits for. */
    private static final class Visit<M> implements ChannelHandler<M, M> {
        final CompletableFuture<Boolean> done = new CompletableFuture<>();
        private final M request;
        private final Predicate<M> isLast;

        Visit(M request, Predicate<M> isLast) {
            this.request = request;
            this.isLast = isLast;
        }

        @Override
        public void onOpen(Channel<M> channel) {
            channel.write(request);
        }

        @Override
        public void onRead(Channel<M> channel, M message) {
            if (isLast.test(message)) {
                done.complete(true);
                channel.close();
            }
        }

        @Override
        public void onClose(Channel<M> channel, CloseReason reason) {
            done.completeExceptionally(new ChannelClosedException(reason));
        }
    }
}
