package io.gyre.benchmarks.contenders;

import java.util.List;

/** Who is timed. */
public enum Contender {
    GYRE("Gyre"),
    /** Gyre in a JVM without {@code --enable-native-access}, and so on NIO. */
    GYRE_NO_FLAG("Gyre"),
    /** Gyre where io_uring is refused, as in Docker. */
    GYRE_EPOLL("Gyre"),
    /** With the JDK's TLS engine. */
    GYRE_JDK_TLS("Gyre"),
    NETTY_EPOLL("Netty"),
    /** On epoll, with the JDK's TLS engine. */
    NETTY_JDK_TLS("Netty"),
    NETTY_URING("Netty"),
    NETTY_NIO("Netty"),
    ACTIVEJ("ActiveJ"),
    VERTX("Vert.x"),
    NGINX("nginx"),
    /** A virtual thread and a blocking socket for each connection. */
    THREADS("virtual threads"),
    EXECUTOR("JDK executor");

    /** The name in the table. Of the contenders that share one, the best counts. */
    public final String family;

    Contender(String family) {
        this.family = family;
    }

    /** The options of its JVM, apart from those for the heap. */
    public List<String> jvmOptions() {
        return switch (this) {
            case GYRE_NO_FLAG, THREADS, EXECUTOR -> List.of();
            case GYRE, GYRE_EPOLL, GYRE_JDK_TLS -> List.of("--enable-native-access=ALL-UNNAMED");
            default ->
                List.of(
                        "--enable-native-access=ALL-UNNAMED",
                        "--sun-misc-unsafe-memory-access=allow",
                        "-Dio.netty.leakDetection.level=disabled",
                        "-Dio.netty.buffer.checkBounds=false",
                        "-Dio.netty.buffer.checkAccessible=false",
                        "-Dio.netty.jfr.enabled=false",
                        "-Dio.grpc.netty.useCustomAllocator=false",
                        // Spares Netty the zeroing of buffers that are too large for its pool.
                        "--add-opens=java.base/java.nio=ALL-UNNAMED",
                        "-Dio.netty.tryReflectionSetAccessible=true",
                        // ActiveJ's, which would otherwise grow for each batch and each request.
                        "-DHttpServerConnection.initialWriteBufferSize=4096",
                        "-DHttpHeadersMultimap.initialSize=16",
                        "-Dslf4j.internal.verbosity=error");
        };
    }
}
