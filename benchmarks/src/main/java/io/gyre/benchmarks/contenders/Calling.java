package io.gyre.benchmarks.contenders;

import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a client does: on each connection it sends some requests, awaits their answers, and begins again.
 *
 * @param style the interface that it uses
 * @param connections how many connections it has
 * @param depth how many requests it sends at a time
 * @param bytes the size of a frame
 */
public record Calling(Style style, int connections, int depth, int bytes) {
    /** The interfaces of a client. */
    public enum Style {
        /** Frames, from a handler. */
        HANDLER,
        /** Frames, each with a future. */
        FUTURES,
        /** Frames, from blocking code on virtual threads. */
        BLOCKING,
        /** HTTP on connections of its own, each request with a future. */
        HTTP,
        /** HTTP over a pool, each request with a future. */
        HTTP_POOL,
        /** HTTP/2 on connections of its own, each request with a future. */
        H2,
        /** HTTP/2 on a connection that a pool shares, if the contender has such a pool. */
        H2_POOL,
        /** gRPC's asynchronous stub, on one channel. */
        GRPC,
        /** gRPC's blocking stub, on one channel, with a virtual thread for each call that is on its way. */
        GRPC_BLOCKING
    }

    /** What it needs to talk to. */
    public Service service() {
        return switch (style) {
            case HTTP, HTTP_POOL -> Service.HTTP;
            case H2, H2_POOL -> Service.H2;
            case GRPC, GRPC_BLOCKING -> Service.GRPC;
            default -> Service.ECHO;
        };
    }

    /** The order to {@link Launcher} that starts it. */
    public String order(int port) {
        return "call " + style + " " + connections + " " + depth + " " + bytes + " " + port;
    }

    /** Makes calls for ever. {@code call} starts one, whose future completes on the one thread that does all this. */
    <T> void repeat(Supplier<CompletableFuture<T>> call, Predicate<T> isRight, Tally answers) {
        var batches = new BiConsumer<T, Throwable>() {
            private int missing;

            void send() {
                missing = depth;
                for (int i = 0; i < depth; i++) {
                    call.get().whenComplete(this);
                }
            }

            @Override
            public void accept(@Nullable T answer, @Nullable Throwable failure) {
                if (answer == null || !isRight.test(answer)) {
                    Tally.fail(failure != null ? failure : answer);
                } else if (--missing == 0) {
                    answers.add(depth);
                    send();
                }
            }
        };
        batches.send();
    }
}
