import org.jspecify.annotations.NullMarked;

/** HTTP/1.1 and WebSocket for Gyre's servers and clients. */
@NullMarked
@SuppressWarnings("module") // gRPC's is built after this one
module io.gyre.http {
    requires transitive io.gyre.core;
    requires transitive io.gyre.tls;

    exports io.gyre.http;
    exports io.gyre.websocket;
    exports io.gyre.http.internal.client to
            io.gyre.grpc;
    exports io.gyre.http.internal.http2 to
            io.gyre.grpc;
    exports io.gyre.http.internal.message to
            io.gyre.grpc;
    exports io.gyre.http.internal.server to
            io.gyre.grpc;
}
