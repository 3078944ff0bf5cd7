package io.gyre.http;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.client.ClientSettings;
import io.gyre.http.internal.http1.Http1;
import io.gyre.http.internal.http2.Http2ClientSession;
import io.gyre.http.internal.http2.Http2ServerSession;
import io.gyre.http.internal.server.ServerSettings;
import io.gyre.tls.TlsSession;
import io.gyre.tls.TlsSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses each connection's version of HTTP. */
final class Versions {
    private static final String H1 = "http/1.1";
    private static final String H2 = "h2";

    private Versions() {}

    /** Tells the connection's TLS, if it gets any, what to offer. Null stands for both versions. */
    static void offer(Connection connection, @Nullable HttpVersion only) {
        connection.set(
                TlsSettings.DEFAULT_PROTOCOLS,
                only == null ? List.of(H2, H1) : List.of(only == HttpVersion.HTTP_2 ? H2 : H1));
    }

    static ChannelPipeline.Ready<?> serve(
            ChannelPipeline<Buffer, Payload> pipeline, ServerSettings settings, @Nullable HttpVersion only) {
        if (pipeline.hasStages() && pipeline.connection().get(TlsSession.ATTRIBUTE) == null) {
            offer(pipeline.connection(), only);
        }
        if (only == HttpVersion.HTTP_2) {
            return Http2ServerSession.serve(pipeline, settings);
        }
        return Http1.server(pipeline, settings, only == null ? Versions::successor : null);
    }

    /** Over TLS it takes ALPN too, so a program that names its own protocols gets no others. */
    private static @Nullable Initializer successor(Connection connection, ServerSettings settings) {
        boolean allowed = connection.get(TlsSession.ATTRIBUTE) == null || hasAgreedOnHttp2(connection);
        return allowed ? pipeline -> Http2ServerSession.serve(pipeline, settings) : null;
    }

    /** A client's pipeline, for the top of TLS or of a socket. With {@link Multiplexed#ATTRIBUTE}, its channel is that one's. */
    static ChannelPipeline.Ready<ClientExchange> connect(
            ChannelPipeline<Buffer, Payload> pipeline,
            boolean secure,
            @Nullable HttpVersion only,
            ClientSettings settings) {
        Initializer.Typed<ClientExchange> http2 = stages -> Http2ClientSession.connect(stages, settings);
        if (!secure && only == HttpVersion.HTTP_2) {
            return Http2ClientSession.connect(pipeline, settings);
        }
        if (secure) {
            offer(pipeline.connection(), only);
        }
        return Http1.client(pipeline, settings).handle(new ChannelHandler<>() {
            @Override
            public void onOpen(Channel<ClientExchange> channel) {
                if (secure && hasAgreedOnHttp2(channel.connection())) {
                    channel.upgrade(http2);
                } else if (only == HttpVersion.HTTP_2) {
                    channel.close(CloseReason.of(Kind.HANDSHAKE_FAILED, "the server did not agree to HTTP/2 by ALPN"));
                }
            }

            @Override
            public void onRead(Channel<ClientExchange> channel, Void nothing) {}
        });
    }

    private static boolean hasAgreedOnHttp2(Connection connection) {
        return H2.equals(TlsSession.of(connection).applicationProtocol());
    }
}
