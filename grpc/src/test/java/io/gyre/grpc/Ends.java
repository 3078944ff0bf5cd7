package io.gyre.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerBuilder;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;

/** A server, its channels and a bare HTTP/2 client, which all end with the test. */
final class Ends implements AutoCloseable {
    static final MethodDescriptor<String, String> UNARY = method("Unary", MethodDescriptor.MethodType.UNARY);
    static final MethodDescriptor<String, String> BIDI = method("Bidi", MethodDescriptor.MethodType.BIDI_STREAMING);
    static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    final EventLoopGroup group =
            EventLoopGroup.builder().loops(1).maxBufferedBytes(16 << 20).build();
    final EventLoopGroup clients = new EventLoopGroup(1);
    final HttpClient bare =
            HttpClient.builder(new Bootstrap(clients)).only(HttpVersion.HTTP_2).build();
    private final List<ManagedChannel> channels = new ArrayList<>();
    Server server;

    static ServerServiceDefinition unary(ServerCalls.UnaryMethod<String, String> method) {
        return ServerServiceDefinition.builder("test")
                .addMethod(UNARY, ServerCalls.asyncUnaryCall(method))
                .build();
    }

    static ServerServiceDefinition replying(UnaryOperator<String> reply) {
        return unary((request, replies) -> {
            replies.onNext(reply.apply(request));
            replies.onCompleted();
        });
    }

    static ServerServiceDefinition bidi(ServerCallHandler<String, String> handler) {
        return ServerServiceDefinition.builder("test").addMethod(BIDI, handler).build();
    }

    GyreServerBuilder builder() {
        return GyreServerBuilder.forAddress(LOOPBACK).group(group);
    }

    /** Starts the server, and returns a channel to it in cleartext. */
    ManagedChannel start(ServerBuilder<?> builder) throws IOException {
        server = builder.build().start();
        return channel(GyreChannelBuilder.forAddress("127.0.0.1", server.getPort())
                .group(clients)
                .usePlaintext());
    }

    ManagedChannel channel(ManagedChannelBuilder<?> builder) {
        channels.add(builder.build());
        return channels.getLast();
    }

    Request bareCall(MethodDescriptor<?, ?> method) {
        return Request.post("http://127.0.0.1:" + server.getPort() + "/" + method.getFullMethodName())
                .header("content-type", "application/grpc");
    }

    static String call(io.grpc.Channel channel, String request) {
        return ClientCalls.blockingUnaryCall(
                channel, UNARY, CallOptions.DEFAULT.withDeadlineAfter(20, SECONDS), request);
    }

    static void await(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; i < 4000 && !condition.getAsBoolean(); i++) {
            Thread.sleep(5);
        }
        assertThat(condition.getAsBoolean()).isTrue();
    }

    @Override
    public void close() throws InterruptedException {
        try (group;
                clients;
                bare) {
            for (ManagedChannel channel : channels) {
                assertThat(channel.shutdownNow().awaitTermination(20, SECONDS)).isTrue();
            }
            assertThat(server == null || server.shutdownNow().awaitTermination(20, SECONDS))
                    .isTrue();
            await(() -> Reactor.of(group.next()).budget.totalBytes() == 0);
        }
    }

    private static MethodDescriptor<String, String> method(String name, MethodDescriptor.MethodType type) {
        var text = new MethodDescriptor.Marshaller<String>() {
            @Override
            public InputStream stream(String message) {
                return Bytes.of(message).inputStream();
            }

            @Override
            public String parse(InputStream in) {
                try {
                    return new String(in.readAllBytes(), UTF_8);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        };
        return MethodDescriptor.newBuilder(text, text)
                .setFullMethodName("test/" + name)
                .setType(type)
                .build();
    }
}
