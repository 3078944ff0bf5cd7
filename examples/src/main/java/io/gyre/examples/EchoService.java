package io.gyre.examples;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.grpc.Drainable;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** A gRPC service whose messages are plain bytes, so that it needs no generated code. */
final class EchoService {
    private static final String NAME = "yardstick.Echo";
    private static final int MAX_MESSAGE_BYTES = 1 << 20;

    private EchoService() {}

    static ServerServiceDefinition definition() {
        return ServerServiceDefinition.builder(NAME)
                .addMethod(method("Unary", MethodType.UNARY), ServerCalls.asyncUnaryCall((request, replies) -> {
                    replies.onNext(request);
                    replies.onCompleted();
                }))
                .addMethod(
                        method("Stream", MethodType.SERVER_STREAMING),
                        ServerCalls.asyncServerStreamingCall(EchoService::repeat))
                .build();
    }

    static MethodDescriptor<byte[], byte[]> method(String name, MethodType type) {
        return MethodDescriptor.newBuilder(new Raw(), new Raw())
                .setFullMethodName(NAME + "/" + name)
                .setType(type)
                .build();
    }

    /** The request has a count and a size, as four bytes each. */
    private static void repeat(byte[] request, StreamObserver<byte[]> observer) {
        ByteBuffer numbers = ByteBuffer.wrap(request);
        int size = request.length == 2 * Integer.BYTES ? numbers.getInt(Integer.BYTES) : -1;
        if (size < 0 || size > MAX_MESSAGE_BYTES) {
            observer.onError(Status.INVALID_ARGUMENT
                    .withDescription("send a count, and a size of up to 1 MiB")
                    .asException());
            return;
        }
        var replies = (ServerCallStreamObserver<byte[]>) observer;
        replies.setOnCancelHandler(() -> {});
        replies.setOnReadyHandler(new Repeater(replies, "x".repeat(size).getBytes(US_ASCII), numbers.getInt(0)));
    }

    private static final class Repeater implements Runnable {
        private final ServerCallStreamObserver<byte[]> replies;
        private final byte[] message;
        private int remaining;
        private boolean completed;

        Repeater(ServerCallStreamObserver<byte[]> replies, byte[] message, int count) {
            this.replies = replies;
            this.message = message;
            remaining = count;
        }

        @Override
        public void run() {
            while (remaining > 0 && replies.isReady()) {
                remaining--;
                replies.onNext(message);
            }
            if (remaining <= 0 && !completed) {
                completed = true;
                replies.onCompleted();
            }
        }
    }

    private static final class Raw implements MethodDescriptor.Marshaller<byte[]> {
        @Override
        public InputStream stream(byte[] message) {
            return new Serialised(message);
        }

        @Override
        public byte[] parse(InputStream in) {
            try {
                return in.readNBytes(in instanceof KnownLength ? in.available() : Integer.MAX_VALUE);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** As protobuf's does, it tells its length and writes itself out. */
    private static final class Serialised extends ByteArrayInputStream implements KnownLength, Drainable {
        Serialised(byte[] message) {
            super(message);
        }

        @Override
        @SuppressWarnings("UnsynchronizedOverridesSynchronized") // one thread has it
        public int available() {
            return count - pos;
        }

        @Override
        public int drainTo(OutputStream out) throws IOException {
            int left = available();
            out.write(buf, pos, left);
            pos += left;
            return left;
        }
    }
}
