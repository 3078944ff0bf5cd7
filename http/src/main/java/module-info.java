import org.jspecify.annotations.NullMarked;

/** HTTP/1.1 and WebSocket for Gyre's servers and clients. */
@NullMarked
module io.gyre.http {
    requires transitive io.gyre.core;
    requires transitive io.gyre.tls;

    exports io.gyre.http;
    exports io.gyre.websocket;
}
