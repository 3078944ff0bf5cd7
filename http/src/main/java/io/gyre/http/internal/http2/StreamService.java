package io.gyre.http.internal.http2;

import io.gyre.http.HttpHandler;
import io.gyre.http.Request;
import org.jspecify.annotations.Nullable;

/**
 * A protocol on HTTP/2's streams, such as gRPC, which a server's handler may also be. It is offered each request first.
 * Any thread may call it.
 */
public interface StreamService {
    /** Its part in one connection. It belongs to that connection's loop. */
    interface Acceptor {
        /** Takes a request's stream over, or returns null to leave it to the handler. */
        @Nullable
        Accepted accept(Request head);

        /** The client has sent a ping. */
        void onPing();

        /** As {@link Stream#checkDeadlines}, for the connection. */
        long checkDeadlines(long nowNanos);
    }

    /** A {@link Stream} of a server's. */
    interface Accepted {
        /** It has its number. Once its handler could run, it calls {@link Http2ServerSession#enqueue}. */
        void open();

        /** Runs its handler. */
        void start();

        boolean isStarted();
    }

    /** What answers the requests that it leaves. */
    HttpHandler others();

    Acceptor connect(Http2ServerSession session);
}
