package io.gyre.grpc;

import static io.gyre.grpc.Ends.BIDI;
import static io.gyre.grpc.Ends.UNARY;
import static io.gyre.grpc.Ends.await;
import static io.gyre.grpc.Ends.call;
import static io.gyre.grpc.Ends.replying;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerTransportFilter;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.protobuf.services.HealthStatusManager;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.grpc.reflection.v1.ServerReflectionGrpc;
import io.grpc.reflection.v1.ServerReflectionRequest;
import io.grpc.reflection.v1.ServiceResponse;
import io.grpc.stub.ClientCalls;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.ServerBootstrap;
import io.gyre.http.BodyWriter;
import io.gyre.http.Headers;
import io.gyre.http.HttpHandler;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What grpc-java's interop suite leaves out. */
class GrpcTest {
    private final Ends ends = new Ends();

    @AfterEach
    void close() throws InterruptedException {
        ends.close();
    }

    @Test
    void theProvidersAreFoundAndHandlersRunOnVirtualThreads() throws Exception {
        assertThat(Grpc.newServerBuilderForPort(0, InsecureServerCredentials.create()))
                .isInstanceOf(GyreServerBuilder.class);
        ends.server = GyreServerBuilder.forAddress(Ends.LOOPBACK)
                .addService(replying(_ -> "" + Thread.currentThread().isVirtual()))
                .build()
                .start();
        var builder = Grpc.newChannelBuilder("127.0.0.1:" + ends.server.getPort(), InsecureChannelCredentials.create());
        assertThat(builder).isInstanceOf(GyreChannelBuilder.class);
        assertThat(call(ends.channel(builder), "")).isEqualTo("true");
    }

    @Test
    void theStockServicesWorkBesideAnHttpHandler() throws Exception {
        HttpHandler handler = GyreServerBuilder.forHttpServer()
                .addService(new HealthStatusManager().getHealthService())
                .addService(ProtoReflectionServiceV1.newInstance())
                .beside(request -> Response.ofText(request.path()));
        try (var port = new ServerBootstrap(ends.group)
                .pipeline(HttpServer.builder(handler).offload().build())
                .bind("127.0.0.1", 0)
                .join()) {
            ManagedChannel channel = ends.channel(
                    GyreChannelBuilder.forAddress("127.0.0.1", port.port()).usePlaintext());
            assertThat(HealthGrpc.newBlockingStub(channel)
                            .check(HealthCheckRequest.getDefaultInstance())
                            .getStatus())
                    .isEqualTo(HealthCheckResponse.ServingStatus.SERVING);
            var reflection = ServerReflectionGrpc.newBlockingV2Stub(channel).serverReflectionInfo();
            reflection.write(
                    ServerReflectionRequest.newBuilder().setListServices("").build());
            assertThat(reflection.read().getListServicesResponse().getServiceList())
                    .map(ServiceResponse::getName)
                    .contains("grpc.health.v1.Health");
            reflection.halfClose();
            assertThat(ends.bare
                            .send(Request.get("http://127.0.0.1:" + port.port() + "/page"))
                            .join()
                            .text())
                    .isEqualTo("/page");
        }
        assertThatThrownBy(HttpServer.builder(handler).filter((request, next) -> next.apply(request))::build)
                .hasMessageContaining("interceptors");
        assertThatThrownBy(() -> GyreServerBuilder.forHttpServer().maxConnectionAge(1, SECONDS))
                .isInstanceOf(UnsupportedOperationException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void mutualTlsFromGrpcsCredentialsShowsThePeer(boolean managers, @TempDir Path folder) throws Exception {
        var authority = new Authority(Authority.KeyType.EC);
        File trust = authority.writeTrust(folder.resolve("trust")).toFile();
        File own = Authority.write(authority.issue("127.0.0.1"), folder.resolve("server"))
                .toFile();
        File theirs = Authority.write(authority.issue("visitor"), folder.resolve("client"))
                .toFile();
        var server = TlsServerCredentials.newBuilder()
                .keyManager(own, own)
                .clientAuth(TlsServerCredentials.ClientAuth.REQUIRE);
        var client = TlsChannelCredentials.newBuilder();
        var _ = managers ? server.trustManager(authority.trust().managersForClients()) : server.trustManager(trust);
        var _ = managers ? client.trustManager(authority.trust().managersForServers()) : client.trustManager(trust);
        var seen = new CompletableFuture<Attributes>();
        ends.start(GyreServerBuilder.forAddress(Ends.LOOPBACK, server.build())
                .addService(replying(text -> text))
                .intercept(new ServerInterceptor() {
                    @Override
                    public <Q, R> ServerCall.Listener<Q> interceptCall(
                            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
                        seen.complete(call.getAttributes());
                        return next.startCall(call, headers);
                    }
                }));
        ManagedChannel anonymous =
                ends.channel(GyreChannelBuilder.forAddress("127.0.0.1", ends.server.getPort(), client.build()));
        assertThatThrownBy(() -> call(anonymous, "a")).hasMessageStartingWith("UNAVAILABLE");
        assertThat(call(
                        ends.channel(GyreChannelBuilder.forAddress(
                                "127.0.0.1",
                                ends.server.getPort(),
                                client.keyManager(theirs, theirs).build())),
                        "a"))
                .isEqualTo("a");
        assertThat(seen.get()
                        .get(Grpc.TRANSPORT_ATTR_SSL_SESSION)
                        .getPeerPrincipal()
                        .getName())
                .isEqualTo("CN=visitor");
        assertThat(((InetSocketAddress) seen.get().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR))
                        .getAddress()
                        .isLoopbackAddress())
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "00000000026869, x-ok, 1, 0",
        "000000000268, x-cut, 1, 13",
        "'', x-none, 1, 13",
        "0000000001610000000001 61, x-two, 1, 13",
        "0200000000, x-flag, 1, 13",
        "010000000161, x-no-encoding, 1, 13",
        "010000000161, grpc-encoding, gzip, 13",
        "0000000000, grpc-encoding, other, 12",
        "00ffffffff, x-huge, 1, 8",
        "0000000000, grpc-timeout, soon, 13",
        "0000000000, a-bin, %, 13"
    })
    void aMalformedCallGetsItsStatusAndDisturbsNoOther(String hex, String name, String value, String status)
            throws Exception {
        ManagedChannel channel = ends.start(ends.builder().addService(replying(text -> text)));
        Bytes body = Bytes.copyOf(HexFormat.of().parseHex(hex.replace(" ", "")));
        assertThat(statusOf(ends.bare
                        .send(ends.bareCall(UNARY).header(name, value).body(body))
                        .join()))
                .isEqualTo(status);
        assertThat(call(channel, "a")).isEqualTo("a");
    }

    @Test
    void theLimitHoldsAfterInflatingAndOtherRequestsAreRefused() throws Exception {
        ends.start(ends.builder().addService(replying(text -> text)).maxInboundMessageSize(10_000));
        Bytes packed = Bytes.from(out -> {
            try (var gzip = new GZIPOutputStream(out)) {
                gzip.write(new byte[10_001]);
            }
        });
        Bytes body =
                new Buffer().writeByte(1).writeInt(packed.size()).write(packed).readBytes(5 + packed.size());
        assertThat(statusOf(ends.bare
                        .send(ends.bareCall(UNARY)
                                .header("grpc-encoding", "gzip")
                                .body(body))
                        .join()))
                .isEqualTo("8");
        assertThat(ends.bare
                        .send(ends.bareCall(UNARY).headers(Headers.NONE))
                        .join()
                        .status())
                .isEqualTo(415);
    }

    @Test
    void aCallThatIsNeverFinishedEndsAtItsDeadline() throws Exception {
        ends.start(ends.builder().addService(replying(text -> text)));
        assertThat(statusOf(ends.bare
                        .send(ends.bareCall(UNARY).header("grpc-timeout", "50m").body(new BodyWriter().stream()))
                        .join()))
                .isEqualTo("4");
    }

    @Test
    void aBlockedHandlerSeesItsContextCancelled() throws Exception {
        var began = new CountDownLatch(1);
        var cause = new CompletableFuture<Throwable>();
        ManagedChannel channel = ends.start(ends.builder().addService(Ends.unary((_, _) -> {
            Context.current().addListener(context -> cause.complete(context.cancellationCause()), Runnable::run);
            began.countDown();
            cause.join();
        })));
        var reply = ClientCalls.futureUnaryCall(channel.newCall(UNARY, CallOptions.DEFAULT), "");
        began.await();
        reply.cancel(true);
        assertThat(Status.fromThrowable(cause.get()).getCode()).isEqualTo(Status.Code.CANCELLED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aServiceThatIgnoresIsReadyWaitsOrOnALoopFails(boolean direct) throws Exception {
        var sent = new AtomicInteger();
        var most = new AtomicLong();
        String message = "x".repeat(100_000);
        var builder = ends.builder().addService(Ends.bidi((call, _) -> {
            call.sendHeaders(new Metadata());
            while (sent.incrementAndGet() <= 1000) {
                call.sendMessage(message);
                most.accumulateAndGet(Reactor.of(ends.group.next()).budget.totalBytes(), Math::max);
            }
            call.close(Status.OK, new Metadata());
            return new ServerCall.Listener<>() {};
        }));
        var replies = ClientCalls.blockingBidiStreamingCall(
                ends.start(direct ? builder.directExecutor() : builder), BIDI, CallOptions.DEFAULT);
        await(() -> sent.get() > 20);
        if (direct) {
            assertThatThrownBy(() -> {
                        while (replies.read() != null) {}
                    })
                    .hasMessageStartingWith("RESOURCE_EXHAUSTED");
        } else {
            for (int i = 0; i < 1000; i++) {
                assertThat(replies.read()).hasSameSizeAs(message);
            }
            assertThat(replies.read()).isNull();
        }
        assertThat(most.get()).isLessThan(direct ? 24 << 20 : 4 << 20);
    }

    @Test
    void messagesThatAreNotRequestedHoldTheClientBack() throws Exception {
        var accepted = new CompletableFuture<ServerCall<String, String>>();
        var received = new AtomicInteger();
        ManagedChannel channel = ends.start(ends.builder().addService(Ends.bidi((call, _) -> {
            accepted.complete(call);
            return new ServerCall.Listener<>() {
                @Override
                public void onMessage(String message) {
                    received.incrementAndGet();
                }
            };
        })));
        var call = ClientCalls.blockingBidiStreamingCall(channel, BIDI, CallOptions.DEFAULT);
        String message = "x".repeat(1000);
        assertThat(call.write(message)).isTrue();
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 1000; i++) {
                        call.write(message, 300, MILLISECONDS);
                    }
                })
                .isInstanceOf(TimeoutException.class);
        assertThat(received).hasValue(0);
        accepted.get().request(500);
        for (int i = 0; i < 400; i++) {
            assertThat(call.write(message)).isTrue();
        }
        await(() -> received.get() == 500);
    }

    @Test
    void connectionsEndAtTheirGreatestAgeAndLoseNoCall() throws Exception {
        var connections = new AtomicInteger();
        ManagedChannel channel = ends.start(ends.builder()
                .addService(replying(text -> text))
                .maxConnectionAge(30, MILLISECONDS)
                .addTransportFilter(new ServerTransportFilter() {
                    @Override
                    public void transportTerminated(Attributes attributes) {
                        connections.incrementAndGet();
                    }
                }));
        while (connections.get() < 5) {
            assertThat(call(channel, "a")).isEqualTo("a");
        }
    }

    @Test
    void anIdleConnectionIsClosedAndAShutdownFinishesItsCalls() throws Exception {
        var began = new Semaphore(0);
        var release = new CompletableFuture<String>();
        ManagedChannel channel =
                ends.start(ends.builder().maxConnectionIdle(100, MILLISECONDS).addService(replying(text -> {
                    began.release();
                    return text.isEmpty() ? text : release.join();
                })));
        call(channel, "");
        await(() -> ends.group.next().connections() == 0);
        var reply = ClientCalls.futureUnaryCall(channel.newCall(UNARY, CallOptions.DEFAULT), "slow");
        began.acquire(2);
        assertThat(ends.server.shutdown().awaitTermination(200, MILLISECONDS)).isFalse();
        release.complete("done");
        assertThat(reply.get()).isEqualTo("done");
        assertThat(ends.server.awaitTermination(20, SECONDS)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClientThatPingsTooOftenOrNeverAnswersIsDropped(boolean pings) throws Exception {
        ends.start(
                pings
                        ? ends.builder()
                        : ends.builder().keepAliveTime(50, MILLISECONDS).keepAliveTimeout(50, MILLISECONDS));
        try (var socket = new java.net.Socket(InetAddress.getLoopbackAddress(), ends.server.getPort())) {
            String frames = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
                    + "\0\0\10\6\0\0\0\0\0abcdefgh".repeat(pings ? 4 : 0);
            socket.getOutputStream().write(frames.getBytes(US_ASCII));
            if (pings) {
                assertThat(new String(socket.getInputStream().readAllBytes(), US_ASCII))
                        .endsWith("too_many_pings");
            } else {
                assertThatThrownBy(socket.getInputStream()::readAllBytes).isInstanceOf(java.net.SocketException.class);
            }
        }
    }

    @Test
    void executorsAreUsedAndARefusalIsUnavailable() throws Exception {
        Executor named = task -> Thread.ofPlatform().name("chosen").start(task);
        var refuses = new AtomicBoolean();
        ManagedChannel channel = ends.start(ends.builder()
                .addService(replying(_ -> Thread.currentThread().getName()))
                .executor(task -> {
                    if (refuses.get()) {
                        throw new RejectedExecutionException();
                    }
                    Thread.startVirtualThread(task);
                })
                .callExecutor(new ServerCallExecutorSupplier() {
                    @Override
                    public <Q, R> Executor getExecutor(ServerCall<Q, R> call, Metadata metadata) {
                        return named;
                    }
                }));
        assertThat(call(channel, "")).isEqualTo("chosen");
        refuses.set(true);
        assertThatThrownBy(() -> call(channel, "")).hasMessageStartingWith("UNAVAILABLE");
    }

    @Test
    void waitForReadyAndRetriesAreGrpcsOwn(@TempDir Path folder) throws Exception {
        var address = UnixDomainSocketAddress.of(folder.resolve("socket"));
        var policy = Map.of(
                "maxAttempts",
                3.0,
                "initialBackoff",
                "0.01s",
                "maxBackoff",
                "0.01s",
                "backoffMultiplier",
                1.0,
                "retryableStatusCodes",
                List.of("ABORTED"));
        ManagedChannel channel = ends.channel(GyreChannelBuilder.forAddress(address)
                .usePlaintext()
                .defaultServiceConfig(
                        Map.of("methodConfig", List.of(Map.of("name", List.of(Map.of()), "retryPolicy", policy)))));
        var reply = ClientCalls.futureUnaryCall(channel.newCall(UNARY, CallOptions.DEFAULT.withWaitForReady()), "");
        await(() -> channel.getState(false) == ConnectivityState.TRANSIENT_FAILURE);
        var tries = new AtomicInteger();
        ends.server = GyreServerBuilder.forAddress(address)
                .addService(Ends.unary((_, replies) -> {
                    if (tries.incrementAndGet() < 3) {
                        replies.onError(Status.ABORTED.asException());
                    } else {
                        replies.onNext("third");
                        replies.onCompleted();
                    }
                }))
                .build()
                .start();
        channel.resetConnectBackoff();
        assertThat(reply.get()).isEqualTo("third");
    }

    @Test
    void largeCallsAtOnceAllFinishWhenNeitherEndHasTheMemoryForThem() throws Exception {
        ends.start(ends.builder().addService(Ends.replying(request -> request)));
        try (var small = EventLoopGroup.builder()
                        .loops(1)
                        .maxBufferedBytes(16 << 20)
                        .build();
                var callers = Executors.newVirtualThreadPerTaskExecutor()) {
            ManagedChannel channel = ends.channel(GyreChannelBuilder.forAddress("127.0.0.1", ends.server.getPort())
                    .group(small)
                    .usePlaintext());
            Ends.call(channel, "");
            String large = "x".repeat(3_000_000);
            for (var reply : callers.invokeAll(Collections.<Callable<Boolean>>nCopies(
                    12, () -> Ends.call(channel, large).equals(large)))) {
                assertThat(reply.get()).isTrue();
            }
            channel.shutdownNow().awaitTermination(10, SECONDS);
        }
    }

    private static String statusOf(Response response) {
        return Objects.requireNonNullElse(
                response.header("grpc-status"),
                String.valueOf(response.trailers().get("grpc-status")));
    }
}
