package io.gyre.udp;

import io.gyre.buffer.Bytes;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A UDP message. An immutable value.
 *
 * @param payload its bytes, perhaps none
 * @param address where it came from, or where it is to go
 * @param localAddress on a socket that is bound to all of this host's addresses, the one that it came to or is to leave
 *     from. If it is null, as it always is on NIO, the system chooses by its routes
 */
public record Datagram(
        Bytes payload, InetSocketAddress address, @Nullable InetAddress localAddress) {
    /** Checks that the payload and the address are not null. */
    public Datagram {
        Objects.requireNonNull(payload, "payload");
        Objects.requireNonNull(address, "address");
    }

    /** A datagram that leaves from the address that the system chooses. */
    public Datagram(Bytes payload, InetSocketAddress address) {
        this(payload, address, null);
    }

    /** A datagram to this one's sender, from the address that the sender used. */
    public Datagram reply(Bytes answer) {
        return new Datagram(answer, address, localAddress);
    }

    /** Compares the payloads and the peers' addresses, which every transport knows. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Datagram that && payload.equals(that.payload) && address.equals(that.address);
    }

    @Override
    public int hashCode() {
        return Objects.hash(payload, address);
    }
}
