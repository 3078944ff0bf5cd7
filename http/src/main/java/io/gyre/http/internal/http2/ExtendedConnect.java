package io.gyre.http.internal.http2;

import static io.gyre.http.internal.message.Messages.isConnect;
import static io.gyre.http.internal.message.Messages.maySwitch;

import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Challenge;
import org.jspecify.annotations.Nullable;

/** Translates between an extended CONNECT (RFC 8441) and HTTP/1.1's upgrade, which is all that users' code sees. */
final class ExtendedConnect {
    private static final String KEY = "sec-websocket-key";
    private static final String PROOF = "sec-websocket-accept";

    private ExtendedConnect() {}

    /** For a server: a request's fields, as an upgrade would have them. */
    static Headers asUpgrade(Headers request, String protocol) {
        Headers upgrade = upgradeTo(request, protocol);
        return protocol.equalsIgnoreCase("websocket") ? upgrade.without(KEY).with(KEY, Challenge.newKey()) : upgrade;
    }

    /** For a server: the 200 that stands for a 101. */
    static Response fromSwitch(Response response) {
        return Response.ok().headers(response.headers().without(PROOF));
    }

    /** For a client: the protocol that a request asks for, or null. */
    static @Nullable String protocolOf(Request request) {
        return maySwitch(request) && !isConnect(request)
                ? request.headers().items("upgrade").stream().findFirst().orElse(null)
                : null;
    }

    /** For a client: the request without what only an upgrade needs. */
    static Request fromUpgrade(Request request) {
        return request.headers(request.headers().without(KEY));
    }

    /** For a client: the 101 that a 2xx stands for. */
    static Response asSwitch(Response response, Request request, String protocol) {
        Headers headers = upgradeTo(response.headers(), protocol);
        String key = request.header(KEY);
        return Response.of(101)
                .headers(key == null ? headers : headers.without(PROOF).with(PROOF, Challenge.proofOf(key)));
    }

    private static Headers upgradeTo(Headers headers, String protocol) {
        return headers.with("upgrade", protocol).with("connection", "upgrade");
    }
}
