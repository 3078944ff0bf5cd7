package io.gyre.internal.connect;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.net.IDN;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where a client connects instead of its target.
 *
 * @param handshake makes what asks a proxy there for a target; null if the server itself is there
 */
public record Route(SocketAddress address, @Nullable Function<InetSocketAddress, Handshake> handshake) {
    /** A client's side of the talk with a proxy. It does no I/O. */
    public interface Handshake {
        /** What the client says first. */
        Bytes begin();

        /**
         * Consumes what the proxy has said, as far as that is whole, and appends any reply. Returns whether the tunnel is open.
         *
         * @throws ProtocolException if the proxy refuses, or makes no sense
         */
        boolean advance(Buffer in, Buffer out) throws ProtocolException;
    }

    /** A target's host in ASCII, without the brackets of an IPv6 address. */
    static String hostOf(InetSocketAddress target) {
        String host = IDN.toASCII(target.getHostString().replaceAll("^\\[|]$", ""));
        if (!host.matches("[\\w.:%-]{1,255}")) {
            throw new IllegalArgumentException(
                    "a proxy cannot be asked for a host with such characters, or of such a length");
        }
        return host;
    }
}
