package io.gyre.grpc.internal.call;

import io.grpc.Attributes;
import io.grpc.Grpc;
import io.grpc.SecurityLevel;
import io.gyre.channel.Connection;
import io.gyre.spi.loop.Checks;
import io.gyre.stage.ProxyHeader;
import io.gyre.tls.TlsSession;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** What servers and channels share in setting connections up. */
public final class Transports {
    /** For a time that has no limit. */
    public static final Duration NEVER = Duration.ofDays(36_500);

    public static final int MAX_MESSAGE_BYTES = 4 * 1024 * 1024;
    public static final int MAX_METADATA_BYTES = 8 * 1024;

    private Transports() {}

    public static Duration duration(String setting, long amount, TimeUnit unit) {
        return Checks.timeout(setting, Duration.ofNanos(unit.toNanos(amount)));
    }

    public static Attributes.Builder attributesOf(Connection connection) {
        TlsSession tls = connection.get(TlsSession.ATTRIBUTE);
        Attributes.Builder attributes = Attributes.newBuilder()
                .set(Grpc.TRANSPORT_ATTR_REMOTE_ADDR, ProxyHeader.clientOf(connection))
                .set(Grpc.TRANSPORT_ATTR_LOCAL_ADDR, connection.localAddress());
        return tls == null ? attributes : attributes.set(Grpc.TRANSPORT_ATTR_SSL_SESSION, tls.sslSession());
    }

    public static SecurityLevel securityOf(Attributes attributes) {
        return attributes.get(Grpc.TRANSPORT_ATTR_SSL_SESSION) == null
                ? SecurityLevel.NONE
                : SecurityLevel.PRIVACY_AND_INTEGRITY;
    }
}
