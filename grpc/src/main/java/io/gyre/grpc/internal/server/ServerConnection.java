package io.gyre.grpc.internal.server;

import io.grpc.Attributes;
import io.grpc.ServerTransportFilter;
import io.gyre.channel.CloseReason;
import io.gyre.grpc.internal.call.MetadataReader;
import io.gyre.grpc.internal.call.Transports;
import io.gyre.http.Request;
import io.gyre.http.internal.http2.Http2ServerSession;
import io.gyre.http.internal.http2.KeepAlive;
import io.gyre.http.internal.http2.ProtocolError;
import io.gyre.http.internal.http2.StreamService;
import io.gyre.spi.loop.Environment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** gRPC's part in one connection: its attributes, its age, and pings both ways. It belongs to the loop. */
final class ServerConnection implements StreamService.Acceptor {
    private static final int MAX_STRIKES = 2;
    private static final Duration PERMITTED_WITHOUT_CALLS = Duration.ofHours(2);

    final Mount mount;
    final Http2ServerSession session;
    final MetadataReader reader = new MetadataReader();

    private final KeepAlive keepAlive;
    private final long openedNanos;

    /** It varies by a tenth either way, so that clients which came together do not all come back together. */
    private final long maxAgeNanos;

    private @Nullable Attributes attributes;
    private long pingedNanos;
    private int framesAtPing = -1;
    private int strikes;

    ServerConnection(Mount mount, Http2ServerSession session) {
        this.mount = mount;
        this.session = session;
        Lifetimes lifetimes = mount.lifetimes;
        keepAlive = new KeepAlive(lifetimes.keepAliveTime(), lifetimes.keepAliveTimeout());
        openedNanos = session.clock();
        maxAgeNanos = (long)
                (lifetimes.maxAge().toNanos() * Environment.current().random().nextDouble(0.9, 1.1));
        session.lookWithin(Math.min(maxAgeNanos, lifetimes.keepAliveTime().toNanos()));
        List<ServerTransportFilter> filters = mount.services.filters();
        if (!filters.isEmpty()) {
            for (ServerTransportFilter filter : filters) {
                attributes =
                        Objects.requireNonNull(filter.transportReady(attributes()), "a transport filter returned null");
            }
            session.connection()
                    .closed()
                    .thenRun(() -> filters.forEach(filter -> filter.transportTerminated(attributes())));
        }
    }

    Attributes attributes() {
        attributes = attributes != null
                ? attributes
                : Transports.attributesOf(session.connection()).build();
        return attributes;
    }

    @Override
    public StreamService.@Nullable Accepted accept(Request head) {
        return Mount.isCall(head) ? new ServerCallStream(this, head) : null;
    }

    /** Whatever the server sends clears the strikes, since clients measure the link by pinging when data comes. */
    @Override
    public void onPing() {
        Lifetimes lifetimes = mount.lifetimes;
        Duration least = lifetimes.permitKeepAliveTime();
        if (least == null) {
            return;
        }
        long now = session.clock();
        Duration permitted =
                session.openStreams() > 0 || lifetimes.permitWithoutCalls() ? least : PERMITTED_WITHOUT_CALLS;
        if (framesAtPing != session.framesSent()) {
            strikes = 0;
        } else if (now - pingedNanos < permitted.toNanos()) {
            if (++strikes > MAX_STRIKES) {
                // Clients know this text, and ping less often after it.
                throw ProtocolError.excess("too_many_pings");
            }
            return;
        }
        framesAtPing = session.framesSent();
        pingedNanos = now;
    }

    @Override
    public long checkDeadlines(long nowNanos) {
        long left = maxAgeNanos - (nowNanos - openedNanos);
        if (left <= 0) {
            session.warn();
            left += mount.lifetimes.maxAgeGrace().toNanos();
        }
        if (left <= 0) {
            session.close(CloseReason.of(CloseReason.Kind.TIMED_OUT, "its calls outlasted maxConnectionAgeGrace"));
        }
        return Math.min(left, keepAlive.check(session, true, nowNanos));
    }
}
