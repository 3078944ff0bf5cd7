package io.gyre.internal.nio;

import io.gyre.channel.PeerCredentials;
import io.gyre.internal.log.Log;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketFile;
import io.gyre.spi.transport.SocketOptions;
import io.gyre.spi.transport.SocketOptions.Liveness;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.NetworkChannel;
import java.nio.channels.SelectableChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.net.ExtendedSocketOptions;
import jdk.net.UnixDomainPrincipal;
import org.jspecify.annotations.Nullable;

/** A JDK channel and its addresses. A listening socket has no peer, and repeats its own address there. */
record NioSocket(
        SelectableChannel channel,
        SocketOptions options,
        SocketAddress localAddress,
        SocketAddress remoteAddress,
        @Nullable SocketFile file)
        implements Socket {
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    static ProtocolFamily family(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            return inet.getAddress() instanceof Inet4Address
                    ? StandardProtocolFamily.INET
                    : StandardProtocolFamily.INET6;
        }
        return StandardProtocolFamily.UNIX;
    }

    /** The JDK sets {@code SO_REUSEADDR} on a listening socket wherever that is safe. */
    static NioSocket bind(SocketAddress address, SocketOptions options, int backlog) throws IOException {
        var channel = ServerSocketChannel.open(family(address));
        try {
            configure(channel, options);
            if (address instanceof UnixDomainSocketAddress path) {
                SocketFile.removeIfStale(path);
                channel.bind(path, backlog);
                return new NioSocket(channel, options, path, path, new SocketFile(path));
            }
            sharePort(channel, options);
            SocketAddress bound = channel.bind(address, backlog).getLocalAddress();
            return new NioSocket(channel, options, bound, bound, null);
        } catch (IOException | RuntimeException e) {
            close(channel);
            throw e;
        }
    }

    static NioSocket connected(SocketChannel channel, SocketOptions options) throws IOException {
        return new NioSocket(channel, options, channel.getLocalAddress(), channel.getRemoteAddress(), null);
    }

    /** Sets those of the options that this kind of socket has. */
    static <C extends SelectableChannel & NetworkChannel> void configure(C channel, SocketOptions options)
            throws IOException {
        channel.configureBlocking(false);
        setIf(options.noDelay(), channel, StandardSocketOptions.TCP_NODELAY, true);
        setIf(options.keepAlive(), channel, StandardSocketOptions.SO_KEEPALIVE, true);
        setIf(options.sendBufferBytes() > 0, channel, StandardSocketOptions.SO_SNDBUF, options.sendBufferBytes());
        setIf(options.receiveBufferBytes() > 0, channel, StandardSocketOptions.SO_RCVBUF, options.receiveBufferBytes());
        setIf(options.trafficClass() > 0, channel, StandardSocketOptions.IP_TOS, options.trafficClass());
        Liveness times = options.liveness();
        // Only then is the module jdk.net needed.
        if (times.idleSeconds() > 0) {
            setIf(true, channel, ExtendedSocketOptions.TCP_KEEPIDLE, times.idleSeconds());
            setIf(true, channel, ExtendedSocketOptions.TCP_KEEPINTERVAL, times.intervalSeconds());
            setIf(true, channel, ExtendedSocketOptions.TCP_KEEPCOUNT, times.probes());
        }
        if (times.userTimeoutMillis() > 0 && !WARNED.getAndSet(true)) {
            Log.warn("tcpUserTimeout has no effect on NIO; it needs gyre-linux", null);
        }
    }

    private static void sharePort(NetworkChannel channel, SocketOptions options) throws IOException {
        if (options.reusePort()) {
            if (!channel.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)) {
                throw new IOException("reusePort is set, but this system has no SO_REUSEPORT");
            }
            channel.setOption(StandardSocketOptions.SO_REUSEPORT, true);
        }
    }

    static void close(SelectableChannel channel) {
        try {
            channel.close();
        } catch (IOException e) {
            Log.warn("Could not close " + channel, e);
        }
    }

    /** The JDK shows the numbers only as the hash codes of its principals. */
    @Override
    public @Nullable PeerCredentials peerCredentials() {
        if (!(localAddress instanceof UnixDomainSocketAddress)) {
            return null;
        }
        try {
            UnixDomainPrincipal peer = ((SocketChannel) channel).getOption(ExtendedSocketOptions.SO_PEERCRED);
            return new PeerCredentials(
                    Integer.toUnsignedLong(peer.user().hashCode()),
                    Integer.toUnsignedLong(peer.group().hashCode()),
                    -1);
        } catch (IOException | UnsupportedOperationException unknown) {
            return null;
        }
    }

    @Override
    public void close() {
        if (file != null) {
            file.remove();
        }
        close(channel);
    }

    @Override
    public void reset() {
        try {
            ((SocketChannel) channel).setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException alreadyReset) {
            // Some systems refuse options once the peer has reset the connection, and then there is nothing to do.
        }
        close();
    }

    static <T> void setIf(boolean wanted, NetworkChannel channel, SocketOption<T> option, T value) throws IOException {
        if (wanted && channel.supportedOptions().contains(option)) {
            channel.setOption(option, value);
        }
    }
}
