package io.gyre.benchmarks.contenders;

import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;

/** What a server does. Each contender does it in the way that suits it best. */
public enum Service {
    /** Sends back what arrives. */
    ECHO,
    /** Decodes and sends back frames that have a four-byte length. */
    FRAMES,
    /** The same, tuned for frames that are not worth copying. */
    LARGE_FRAMES,
    /** The same, with an idle timeout below the codec and a stage that converts messages above it. */
    STAGES,
    /** The same, under a rate limit that is never reached. */
    LIMITED,
    /** The same, with the handler off the loop. */
    OFFLOAD,
    /** The same, written as blocking code if the contender can. */
    BLOCKING,
    /** Decodes lines to strings, and sends them back. */
    LINES,
    /** Frames that end with a zero byte. */
    DELIMITED,
    /** Frames that have a varint length. */
    VARINT,
    /** Frames of {@link #SMALL_BYTES}. */
    FIXED,
    /** For each frame, another thread writes it {@link #FOREIGN_COPIES} times. */
    FOREIGN_WRITES,
    /** A connection's first frame is sent back, and makes it a member. Later ones go to all members. */
    BROADCAST,
    /** Echo, while each connection keeps {@link #TASKS_PER_CONNECTION} tasks that take 5 µs in the queue. */
    TASK_FLOOD,
    /** Echo over UDP. */
    UDP,
    /** Passes each connection on to the upstream port. */
    PROXY,
    /** Sends the file for each frame. */
    FILE,
    /** The same, for its first {@link #SMALL_FILE_BYTES}. */
    SMALL_FILE,
    /** Echo over TLS. With a boss loop, Gyre's handshakes are admission. */
    TLS_ECHO,
    /** The same, with an RSA key of 2,048 bits. */
    TLS_RSA_ECHO,
    /** Answers a GET with {@link #HELLO}, and a POST with its body. */
    HTTP,
    /** The same, with bodies streamed. */
    HTTP_STREAMED,
    /** The same, with the handler off the loop. */
    HTTP_OFFLOAD,
    /** The same, over TLS. */
    HTTPS,
    /** As {@link #HTTP}, inside a filter that does nothing, if the contender has filters. */
    HTTP_FILTERED,
    /** Sends a POST's body back in gzip, at level 4. */
    HTTP_GZIP,
    /** Serves a folder, with validators, and follows no link out of it. */
    HTTP_FILES,
    /** A reverse proxy for the upstream port, which drops hop-by-hop fields and adds forwarding ones. */
    HTTP_GATEWAY,
    /** As {@link #HTTP}, in HTTP/2 with prior knowledge. */
    H2,
    /** The same, with the handler off the loop. */
    H2_OFFLOAD,
    /** The same, over TLS. */
    H2_TLS,
    /** gRPC's {@code SimpleService}, which sends each message's text back, on the loop. */
    GRPC,
    /** The same, on the default executor. */
    GRPC_OFFLOAD,
    /** The same, on the loop and over TLS. */
    GRPC_TLS,
    /** Keeps each request, and never answers it. */
    H2_HELD,
    /** Sends back the bytes of WebSocket messages, as a stream. */
    WEBSOCKET_BYTES,
    /** Sends back WebSocket messages. */
    WEBSOCKET;

    /** The size of a small message. */
    public static final int SMALL_BYTES = 32;

    /** See {@link #FOREIGN_WRITES}. */
    public static final int FOREIGN_COPIES = 256;

    /** See {@link #SMALL_FILE}. */
    public static final int SMALL_FILE_BYTES = 64 * 1024;

    /** See {@link #HTTP}. */
    public static final String HELLO = "Hello, World!";

    /** A file of {@link #HTTP_FILES}. */
    public static final String PAGE = "page.txt";

    static final int GZIP_LEVEL = 4;
    static final long UNREACHED_RATE = 100_000_000_000L;
    static final int MAX_STREAMS = 1000;
    static final int TASKS_PER_CONNECTION = 64;
    private static final long TASK_NANOS = 5_000;

    /** Whether it is spoken over TLS. */
    public boolean isSecure() {
        return this == TLS_ECHO || this == TLS_RSA_ECHO || this == HTTPS || this == H2_TLS || this == GRPC_TLS;
    }

    /** Whether it is served by a builder of grpc-java's. */
    public boolean isGrpc() {
        return this == GRPC || this == GRPC_OFFLOAD || this == GRPC_TLS;
    }

    /** Keeps tasks in a loop's queue for as long as a condition holds. */
    static void flood(Executor loop, BooleanSupplier goesOn) {
        var task = new Runnable() {
            @Override
            public void run() {
                long began = System.nanoTime();
                while (System.nanoTime() - began < TASK_NANOS) {
                    Thread.onSpinWait();
                }
                if (goesOn.getAsBoolean()) {
                    loop.execute(this);
                }
            }
        };
        for (int i = 0; i < TASKS_PER_CONNECTION; i++) {
            loop.execute(task);
        }
    }
}
