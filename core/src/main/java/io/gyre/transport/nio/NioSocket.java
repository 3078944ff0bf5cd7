package io.gyre.transport.nio;

import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;

import io.gyre.transport.Log;
import io.gyre.transport.Socket;
import io.gyre.transport.SocketOptions;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectableChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** A JDK channel and its addresses. A listening socket has no peer, and repeats its own address there. */
record NioSocket(
        SelectableChannel channel,
        SocketOptions options,
        InetSocketAddress localAddress,
        InetSocketAddress remoteAddress)
        implements Socket {

    /** The JDK sets {@code SO_REUSEADDR} on a listening socket wherever that is safe. */
    static NioSocket bind(InetSocketAddress address, SocketOptions options, int backlog) throws IOException {
        var channel = ServerSocketChannel.open(
                address.getAddress() instanceof Inet4Address
                        ? StandardProtocolFamily.INET
                        : StandardProtocolFamily.INET6);
        try {
            channel.configureBlocking(false);
            if (options.reusePort()) {
                if (!channel.supportedOptions().contains(SO_REUSEPORT)) {
                    throw new IOException("reusePort is set, but this system has no SO_REUSEPORT");
                }
                channel.setOption(SO_REUSEPORT, true);
            }
            if (options.receiveBufferBytes() > 0) {
                channel.setOption(SO_RCVBUF, options.receiveBufferBytes());
            }
            var bound = (InetSocketAddress) channel.bind(address, backlog).getLocalAddress();
            return new NioSocket(channel, options, bound, bound);
        } catch (IOException | RuntimeException e) {
            close(channel);
            throw e;
        }
    }

    static NioSocket connected(SocketChannel channel, SocketOptions options) throws IOException {
        var local = (InetSocketAddress) channel.getLocalAddress();
        return new NioSocket(channel, options, local, (InetSocketAddress) channel.getRemoteAddress());
    }

    static void configure(SocketChannel channel, SocketOptions options) throws IOException {
        channel.configureBlocking(false);
        if (options.noDelay()) {
            channel.setOption(TCP_NODELAY, true);
        }
        if (options.keepAlive()) {
            channel.setOption(SO_KEEPALIVE, true);
        }
        if (options.sendBufferBytes() > 0) {
            channel.setOption(SO_SNDBUF, options.sendBufferBytes());
        }
        if (options.receiveBufferBytes() > 0) {
            channel.setOption(SO_RCVBUF, options.receiveBufferBytes());
        }
        if (options.trafficClass() > 0) {
            channel.setOption(IP_TOS, options.trafficClass());
        }
    }

    static void close(SelectableChannel channel) {
        try {
            channel.close();
        } catch (IOException e) {
            Log.warn("Could not close " + channel, e);
        }
    }

    @Override
    public void close() {
        close(channel);
    }

    @Override
    public void reset() {
        try {
            ((SocketChannel) channel).setOption(SO_LINGER, 0);
        } catch (IOException alreadyReset) {
            // Some systems refuse options once the peer has reset the connection, and then there is nothing to do.
        }
        close();
    }
}
