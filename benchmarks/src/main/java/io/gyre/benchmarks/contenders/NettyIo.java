package io.gyre.benchmarks.contenders;

import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.channel.uring.IoUringBufferRingConfig;
import io.netty.channel.uring.IoUringChannelOption;
import io.netty.channel.uring.IoUringDatagramChannel;
import io.netty.channel.uring.IoUringFixedBufferRingAllocator;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringIoHandlerConfig;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import io.netty.util.concurrent.RejectedExecutionHandlers;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Netty's transports, each set up for speed. */
enum NettyIo {
    NIO,
    EPOLL,
    URING;

    private static final short BUFFER_GROUP = 1;
    private static final int DATAGRAM_BYTES = 2048;
    private static final int GRPC_WINDOW_BYTES = 16 << 20;
    private static final int TASK_SLICE_MILLIS = 1;

    static NettyIo of(Contender contender) {
        return switch (contender) {
            case NETTY_EPOLL, NETTY_JDK_TLS -> EPOLL;
            case NETTY_URING -> URING;
            default -> NIO;
        };
    }

    EventLoopGroup group(int loops) {
        return new MultiThreadIoEventLoopGroup(
                loops,
                this == URING
                        ? withBufferRing()
                        : this == EPOLL ? EpollIoHandler.newFactory() : NioIoHandler.newFactory()) {
            // By default, tasks may keep a loop from its sockets for a second.
            @Override
            protected IoEventLoop newChild(Executor executor, IoHandlerFactory io, Object... arguments) {
                return new SingleThreadIoEventLoop(
                        this, executor, io, Integer.MAX_VALUE, RejectedExecutionHandlers.reject(), TASK_SLICE_MILLIS);
            }
        };
    }

    ServerBootstrap server(ServerBootstrap bootstrap) {
        bootstrap.option(ChannelOption.SO_BACKLOG, 4096);
        if (this == URING) {
            return bootstrap
                    .channel(IoUringServerSocketChannel.class)
                    .childOption(IoUringChannelOption.IO_URING_BUFFER_GROUP_ID, BUFFER_GROUP);
        }
        return bootstrap.channel(this == EPOLL ? EpollServerSocketChannel.class : NioServerSocketChannel.class);
    }

    Bootstrap client(EventLoopGroup group) {
        var bootstrap = new Bootstrap().group(group);
        if (this == URING) {
            return bootstrap
                    .channel(IoUringSocketChannel.class)
                    .option(IoUringChannelOption.IO_URING_BUFFER_GROUP_ID, BUFFER_GROUP);
        }
        return bootstrap.channel(this == EPOLL ? EpollSocketChannel.class : NioSocketChannel.class);
    }

    /** Its window is fixed, so that it spends no pings on measuring the link. */
    NettyServerBuilder grpcServer(EventLoopGroup group) {
        // It would log a stack trace for each call that the load cancels at the end of a round.
        Logger.getLogger("").setLevel(Level.SEVERE);
        var builder = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.ofLiteral(Setup.HOST), 0))
                .bossEventLoopGroup(group)
                .workerEventLoopGroup(group)
                .flowControlWindow(GRPC_WINDOW_BYTES)
                .withChildOption(ChannelOption.WRITE_BUFFER_WATER_MARK, new WriteBufferWaterMark(1 << 19, 1 << 20))
                .channelType(
                        this == URING
                                ? IoUringServerSocketChannel.class
                                : this == EPOLL ? EpollServerSocketChannel.class : NioServerSocketChannel.class);
        return this == URING
                ? builder.withChildOption(IoUringChannelOption.IO_URING_BUFFER_GROUP_ID, BUFFER_GROUP)
                : builder;
    }

    NettyChannelBuilder grpcChannel(EventLoopGroup group, int port) {
        var builder = NettyChannelBuilder.forAddress(Setup.HOST, port)
                .eventLoopGroup(group)
                .flowControlWindow(GRPC_WINDOW_BYTES)
                .channelType(
                        this == URING
                                ? IoUringSocketChannel.class
                                : this == EPOLL ? EpollSocketChannel.class : NioSocketChannel.class);
        return this == URING
                ? builder.withOption(IoUringChannelOption.IO_URING_BUFFER_GROUP_ID, BUFFER_GROUP)
                : builder;
    }

    /** The native transports read a batch of datagrams at a time only if they are told how long one can be. */
    Bootstrap datagrams(EventLoopGroup group) {
        var bootstrap = new Bootstrap().group(group);
        if (this == NIO) {
            return bootstrap.channel(NioDatagramChannel.class);
        }
        return bootstrap
                .channel(this == EPOLL ? EpollDatagramChannel.class : IoUringDatagramChannel.class)
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new FixedRecvByteBufAllocator(32 * DATAGRAM_BYTES).maxMessagesPerRead(16))
                .option(
                        this == EPOLL
                                ? EpollChannelOption.MAX_DATAGRAM_PAYLOAD_SIZE
                                : IoUringChannelOption.MAX_DATAGRAM_PAYLOAD_SIZE,
                        DATAGRAM_BYTES);
    }

    private static IoHandlerFactory withBufferRing() {
        var buffers = IoUringBufferRingConfig.builder()
                .bufferGroupId(BUFFER_GROUP)
                .bufferRingSize((short) 512)
                .batchSize(256)
                .allocator(new IoUringFixedBufferRingAllocator(16 * 1024))
                .build();
        return IoUringIoHandler.newFactory(
                new IoUringIoHandlerConfig().setRingSize(4096).setCqSize(32_768).setBufferRingConfig(buffers));
    }
}
