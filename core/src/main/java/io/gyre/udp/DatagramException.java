package io.gyre.udp;

import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** One datagram could not be sent, or was too long to be received. The channel goes on. Any thread may use it. */
public final class DatagramException extends IOException {
    private final InetSocketAddress address;

    DatagramException(String message, InetSocketAddress address, @Nullable Throwable cause) {
        super(message, cause);
        this.address = address;
    }

    /** Where the datagram came from, or was to go. */
    public InetSocketAddress address() {
        return address;
    }
}
