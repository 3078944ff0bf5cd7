package io.gyre.benchmarks.contenders;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;

/** The gRPC service and its callers, on generated stubs. Only the builders differ between contenders. */
final class GrpcEnds {
    private GrpcEnds() {}

    /** Returns the port. */
    static int serve(ServerBuilder<?> builder, Service service) throws IOException {
        builder.addService(new Echo());
        return (service == Service.GRPC_OFFLOAD ? builder : builder.directExecutor())
                .build()
                .start()
                .getPort();
    }

    /** Calls for ever. {@code loop} is the channel's. */
    static void call(ManagedChannelBuilder<?> builder, Executor loop, Calling calling, Tally answers) {
        var request = SimpleRequest.newBuilder()
                .setRequestMessage("x".repeat(calling.bytes()))
                .build();
        Predicate<SimpleResponse> isRight = reply -> reply.getResponseMessage().length() == calling.bytes();
        var channel = builder.usePlaintext().directExecutor().build();
        if (calling.style() == Calling.Style.GRPC_BLOCKING) {
            for (int i = 0; i < calling.depth(); i++) {
                Thread.startVirtualThread(() -> {
                    for (var stub = SimpleServiceGrpc.newBlockingStub(channel); ; answers.add(1)) {
                        Tally.check(isRight.test(stub.unaryRpc(request)));
                    }
                });
            }
            return;
        }
        var stub = SimpleServiceGrpc.newStub(channel);
        loop.execute(() -> calling.repeat(
                () -> {
                    var reply = new Reply();
                    stub.unaryRpc(request, reply);
                    return reply;
                },
                isRight,
                answers));
    }

    private static final class Reply extends CompletableFuture<SimpleResponse>
            implements StreamObserver<SimpleResponse> {
        @Override
        public void onNext(SimpleResponse reply) {
            complete(reply);
        }

        @Override
        public void onError(Throwable cause) {
            completeExceptionally(cause);
        }

        @Override
        public void onCompleted() {}
    }

    private static final class Echo extends SimpleServiceGrpc.SimpleServiceImplBase {
        @Override
        public void unaryRpc(SimpleRequest request, StreamObserver<SimpleResponse> replies) {
            StreamObserver<SimpleRequest> one = bidiStreamingRpc(replies);
            one.onNext(request);
            one.onCompleted();
        }

        @Override
        public StreamObserver<SimpleRequest> bidiStreamingRpc(StreamObserver<SimpleResponse> replies) {
            // The load ends each round by resetting its connections.
            ((ServerCallStreamObserver<?>) replies).setOnCancelHandler(() -> {});
            return new StreamObserver<>() {
                @Override
                public void onNext(SimpleRequest request) {
                    replies.onNext(SimpleResponse.newBuilder()
                            .setResponseMessage(request.getRequestMessage())
                            .build());
                }

                @Override
                public void onError(Throwable gone) {}

                @Override
                public void onCompleted() {
                    replies.onCompleted();
                }
            };
        }
    }
}
