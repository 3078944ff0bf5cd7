package io.gyre.udp;

import io.gyre.buffer.Bytes;
import java.net.InetSocketAddress;
import java.util.Objects;

/**
 * A UDP message. An immutable value.
 *
 * @param payload its bytes, perhaps none
 * @param address where it came from, or where it is to go
 */
public record Datagram(Bytes payload, InetSocketAddress address) {
    /** Checks that nothing is null. */
    public Datagram {
        Objects.requireNonNull(payload, "payload");
        Objects.requireNonNull(address, "address");
    }

    /** A datagram to this one's sender. */
    public Datagram reply(Bytes answer) {
        return new Datagram(answer, address);
    }
}
