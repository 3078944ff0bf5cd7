package io.gyre.stage;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Attribute;
import io.gyre.channel.Connection;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a load balancer says about a connection in the PROXY protocol. An immutable value.
 *
 * @param client who connected to the balancer; null if the balancer speaks for itself, as in a health check, or the
 *     connection did not come over TCP
 * @param server the address that the client connected to; null exactly if that is. A Unix socket shows as 0.0.0.0
 * @param fields version 2's further values by their type, such as 2 for the host name or 0xEA for an AWS endpoint
 */
public record ProxyHeader(
        @Nullable InetSocketAddress client, @Nullable InetSocketAddress server, Map<Integer, Bytes> fields) {
    /** A connection's header. It is set before the pipeline that follows {@link ProxyProtocol} is built. */
    public static final Attribute<ProxyHeader> ATTRIBUTE = Attribute.named("PROXY header");

    /** Checks the values. */
    public ProxyHeader {
        fields = Map.copyOf(fields);
        if ((client == null) != (server == null)) {
            throw new IllegalArgumentException("a header has both addresses, or neither");
        }
    }

    /** The header that describes one of this program's connections, for passing it on. */
    public static ProxyHeader describing(Connection connection) {
        ProxyHeader received = connection.get(ATTRIBUTE);
        if (received != null && received.client != null) {
            return received;
        }
        return connection.remoteAddress() instanceof InetSocketAddress client
                ? new ProxyHeader(client, connection.localInetAddress(), Map.of())
                : new ProxyHeader(null, null, Map.of());
    }

    /** The client as a balancer named it, or else the connection's own peer. */
    public static SocketAddress clientOf(Connection connection) {
        return Objects.requireNonNullElse(describing(connection).client, connection.remoteAddress());
    }

    /** This header in version 2, to be the first bytes of a connection. */
    public Bytes encode() {
        var out = new Buffer();
        new ProxyCodec().encode(this, out);
        return out.readBytes(out.size());
    }
}
