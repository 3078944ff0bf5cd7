package io.gyre.spi.transport;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What to set on a socket before it binds or connects. A number that is 0 leaves the system's default.
 *
 * @param noDelay {@code TCP_NODELAY}
 * @param keepAlive {@code SO_KEEPALIVE}
 * @param reusePort {@code SO_REUSEPORT}
 * @param sendBufferBytes {@code SO_SNDBUF}
 * @param receiveBufferBytes {@code SO_RCVBUF}
 * @param trafficClass {@code IP_TOS} or {@code IPV6_TCLASS}
 * @param liveness how soon the kernel gives a peer up
 * @param localAddress what a connecting socket binds first, if anything
 */
public record SocketOptions(
        boolean noDelay,
        boolean keepAlive,
        boolean reusePort,
        int sendBufferBytes,
        int receiveBufferBytes,
        int trafficClass,
        Liveness liveness,
        @Nullable InetSocketAddress localAddress) {

    /** Leaves the rest to the system. */
    public SocketOptions(
            boolean noDelay,
            boolean keepAlive,
            boolean reusePort,
            int sendBufferBytes,
            int receiveBufferBytes,
            int trafficClass) {
        this(noDelay, keepAlive, reusePort, sendBufferBytes, receiveBufferBytes, trafficClass, Liveness.SYSTEM, null);
    }

    /** {@code TCP_KEEPIDLE}, {@code TCP_KEEPINTVL}, {@code TCP_KEEPCNT} and {@code TCP_USER_TIMEOUT}. */
    public record Liveness(int idleSeconds, int intervalSeconds, int probes, int userTimeoutMillis) {
        public static final Liveness SYSTEM = new Liveness(0, 0, 0, 0);
    }
}
