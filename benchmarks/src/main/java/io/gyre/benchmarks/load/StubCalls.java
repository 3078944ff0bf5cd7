package io.gyre.benchmarks.load;

import io.grpc.ManagedChannel;
import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;
import io.gyre.channel.BadInputException;
import io.gyre.grpc.GyreChannelBuilder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** See {@link Shape#calls}. */
final class StubCalls extends Load {
    private final List<ManagedChannel> channels;
    private final SimpleRequest request;
    private final CompletableFuture<Boolean> answered = new CompletableFuture<>();

    StubCalls(Target target, int connections, int depth, int size, boolean streaming) {
        super(target);
        request = SimpleRequest.newBuilder()
                .setRequestMessage(Script.letters(size).text())
                .build();
        channels = IntStream.range(0, connections)
                .mapToObj(index -> GyreChannelBuilder.forAddress(target.address(index))
                        .group(target.loop())
                        .usePlaintext()
                        .directExecutor()
                        .build())
                .toList();
        onLoop(() -> {
            channels.forEach(channel -> new Caller(SimpleServiceGrpc.newStub(channel), streaming).start(depth));
            return true;
        });
        awaitReplies(answered);
    }

    @Override
    public void close() {
        try {
            super.close();
        } finally {
            channels.forEach(ManagedChannel::shutdownNow);
        }
    }

    private final class Caller implements StreamObserver<SimpleResponse> {
        private final SimpleServiceGrpc.SimpleServiceStub stub;
        private final @Nullable StreamObserver<SimpleRequest> stream;

        Caller(SimpleServiceGrpc.SimpleServiceStub stub, boolean streaming) {
            this.stub = stub;
            stream = streaming ? stub.bidiStreamingRpc(this) : null;
        }

        void start(int count) {
            for (int i = 0; i < count && !stopped; i++) {
                if (stream != null) {
                    stream.onNext(request);
                } else {
                    stub.unaryRpc(request, this);
                }
            }
        }

        @Override
        public void onNext(SimpleResponse reply) {
            if (reply.getResponseMessage().length()
                    != request.getRequestMessage().length()) {
                fail(new BadInputException("a reply is wrong"));
            }
            answers++;
            answered.complete(true);
            start(1);
        }

        @Override
        public void onError(Throwable cause) {
            fail(cause);
        }

        @Override
        public void onCompleted() {}
    }
}
