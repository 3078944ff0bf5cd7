package io.gyre.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Bytes;
import io.gyre.internal.connect.ConnectHandshake;
import io.gyre.internal.connect.Lookups;
import io.gyre.internal.connect.Route;
import io.gyre.internal.connect.SocksHandshake;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A proxy that clients connect through. It looks up their targets' names. An immutable value, which any thread may use. */
public final class ProxyServer {
    /** How a proxy is asked for a connection. */
    public enum Protocol {
        /** RFC 1928, with the credentials of RFC 1929. */
        SOCKS5,
        /** {@code CONNECT}, with Basic credentials. */
        HTTP
    }

    private static final int MAX_SOCKS_BYTES = 255;

    private final Protocol protocol;
    private final InetSocketAddress address;
    private final @Nullable Bytes user;
    private final Bytes password;

    private ProxyServer(Protocol protocol, InetSocketAddress address, @Nullable Bytes user, Bytes password) {
        this.protocol = protocol;
        this.address = address;
        this.user = user;
        this.password = password;
    }

    /** A SOCKS5 proxy. */
    public static ProxyServer socks5(String host, int port) {
        return new ProxyServer(Protocol.SOCKS5, InetSocketAddress.createUnresolved(host, port), null, Bytes.EMPTY);
    }

    /** An HTTP proxy. */
    public static ProxyServer http(String host, int port) {
        return new ProxyServer(Protocol.HTTP, InetSocketAddress.createUnresolved(host, port), null, Bytes.EMPTY);
    }

    /** This proxy with credentials, which both protocols send unencrypted. */
    public ProxyServer credentials(String name, String secret) {
        Bytes nameBytes = Bytes.of(name);
        Bytes secretBytes = Bytes.of(secret);
        if (protocol == Protocol.HTTP && name.contains(":")) {
            throw new IllegalArgumentException("a user's name for an HTTP proxy cannot have a colon");
        }
        if (protocol == Protocol.SOCKS5 && Math.max(nameBytes.size(), secretBytes.size()) > MAX_SOCKS_BYTES) {
            throw new IllegalArgumentException(
                    "a name or password for SOCKS5 has at most " + MAX_SOCKS_BYTES + " bytes");
        }
        return new ProxyServer(protocol, address, nameBytes, secretBytes);
    }

    /** How it is spoken to. */
    public Protocol protocol() {
        return protocol;
    }

    /** Where it listens. */
    public InetSocketAddress address() {
        return address;
    }

    /** The value of {@code Proxy-Authorization}, or null if it has no credentials. */
    public @Nullable String authorization() {
        return user == null
                ? null
                : "Basic " + Base64.getEncoder().encodeToString((user.text() + ":" + password.text()).getBytes(UTF_8));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ProxyServer that
                && protocol == that.protocol
                && address.equals(that.address)
                && Objects.equals(user, that.user)
                && password.equals(that.password);
    }

    @Override
    public int hashCode() {
        return Objects.hash(protocol, address, user);
    }

    /** Without the credentials. */
    @Override
    public String toString() {
        return "the " + protocol + " proxy " + Lookups.describe(address);
    }

    Route route() {
        return new Route(
                address,
                target -> protocol == Protocol.HTTP
                        ? new ConnectHandshake(target, authorization())
                        : new SocksHandshake(target, user, password));
    }
}
