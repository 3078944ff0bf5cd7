package io.gyre.spi.transport;

/**
 * What to set on a socket before it binds or connects. A number that is 0 leaves the system's default.
 *
 * @param noDelay {@code TCP_NODELAY}
 * @param keepAlive {@code SO_KEEPALIVE}
 * @param reusePort {@code SO_REUSEPORT}
 * @param sendBufferBytes {@code SO_SNDBUF}
 * @param receiveBufferBytes {@code SO_RCVBUF}
 * @param trafficClass {@code IP_TOS} or {@code IPV6_TCLASS}
 */
public record SocketOptions(
        boolean noDelay,
        boolean keepAlive,
        boolean reusePort,
        int sendBufferBytes,
        int receiveBufferBytes,
        int trafficClass) {}
