package io.gyre.grpc.internal.server;

import io.grpc.Context;
import io.grpc.InternalServer;
import io.gyre.grpc.internal.call.MetadataFields;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpHandler;
import io.gyre.http.Request;
import io.gyre.http.internal.http2.Http2ServerSession;
import io.gyre.http.internal.http2.StreamService;

/** A server's services as the handler of an {@link HttpServer}. Any thread may call it. */
public final class Mount implements HttpHandler, StreamService {
    final Services services;
    final Lifetimes lifetimes;
    final Context root;

    /** The fields that each response begins with. */
    final Headers head;

    private final HttpHandler others;

    /** {@code server} is what reflection finds in a call's context. */
    Mount(Services services, Lifetimes lifetimes, io.grpc.Server server, HttpHandler others) {
        this.services = services;
        this.lifetimes = lifetimes;
        this.others = others;
        root = Context.current().fork().withValue(InternalServer.SERVER_CONTEXT_KEY, server);
        String accepted = String.join(",", services.decompressors().getAdvertisedMessageEncodings());
        head = accepted.isEmpty()
                ? MetadataFields.CONTENT_TYPE
                : MetadataFields.CONTENT_TYPE.with(MetadataFields.ACCEPT_ENCODING, accepted);
    }

    static boolean isCall(Request request) {
        return request.method().equals("POST") && MetadataFields.isGrpc(request.header("content-type"));
    }

    /** A server that has this as its own handler never calls it. */
    @Override
    public Answer handle(Request request) throws Exception {
        if (isCall(request)) {
            throw new IllegalStateException(
                    "gRPC's handler must be the HttpServer's own, and not be called by another");
        }
        return others.handle(request);
    }

    @Override
    public HttpHandler others() {
        return others;
    }

    @Override
    public Acceptor connect(Http2ServerSession session) {
        return new ServerConnection(this, session);
    }
}
