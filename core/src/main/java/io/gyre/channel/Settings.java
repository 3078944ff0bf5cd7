package io.gyre.channel;

import io.gyre.internal.pipeline.HandlerLimit;
import io.gyre.internal.pipeline.Limits;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.transport.SocketOptions;
import io.gyre.spi.transport.SocketOptions.Liveness;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a connection, which servers and clients have in common. A bootstrap is for one thread at a time, and
 * changing it does not affect the servers and clients that it has already made.
 *
 * @param <B> the bootstrap, so that calls can be chained
 */
public abstract sealed class Settings<B> permits Bootstrap, ServerBootstrap {
    private boolean noDelay = true;
    private boolean keepAlive;
    private Liveness liveness = Liveness.SYSTEM;
    private int sendBufferBytes;
    private int receiveBufferBytes;
    private int trafficClass;
    private int lowWaterBytes = 32 * 1024;
    private int highWaterBytes = 64 * 1024;
    private long maxQueuedOutputBytes = 64L << 20;
    private long maxUnreadInputBytes = 64L << 20;
    private int maxPendingWrites = 1 << 20;
    private long writeTimeoutNanos = Duration.ofSeconds(60).toNanos();
    private long closeTimeoutNanos = Duration.ofSeconds(2).toNanos();

    Settings() {}

    abstract B self();

    /** {@code TCP_NODELAY}. It is on by default: Gyre batches writes itself. */
    public final B tcpNoDelay(boolean on) {
        noDelay = on;
        return self();
    }

    /** {@code SO_KEEPALIVE}. It is off by default. */
    public final B keepAlive(boolean on) {
        keepAlive = on;
        return self();
    }

    /**
     * Turns {@code SO_KEEPALIVE} on: after {@code idle} without traffic the kernel probes the peer every {@code interval},
     * and gives it up after so many probes. The times are rounded up to whole seconds, of at most 32,767.
     */
    public final B keepAlive(Duration idle, Duration interval, int probes) {
        liveness = new Liveness(
                seconds("idle", idle),
                seconds("interval", interval),
                Checks.inRange("probes", probes, 1, 127),
                liveness.userTimeoutMillis());
        return keepAlive(true);
    }

    /**
     * {@code TCP_USER_TIMEOUT}: the kernel gives up a peer that acknowledges nothing for this long. The JDK lacks it, so on
     * NIO it only logs a warning.
     */
    public final B tcpUserTimeout(Duration timeout) {
        int millis = Math.clamp(Checks.positiveNanos("tcpUserTimeout", timeout) / 1_000_000, 1, Integer.MAX_VALUE);
        liveness = new Liveness(liveness.idleSeconds(), liveness.intervalSeconds(), liveness.probes(), millis);
        return self();
    }

    private static int seconds(String name, Duration time) {
        long seconds = Math.ceilDiv(Checks.positiveNanos(name, time), 1_000_000_000);
        return Checks.inRange(name + " in seconds", Math.clamp(seconds, 1, Integer.MAX_VALUE), 1, Short.MAX_VALUE);
    }

    /** {@code SO_SNDBUF}. By default the system sizes it. */
    public final B sendBufferBytes(int bytes) {
        sendBufferBytes = Checks.positive("sendBufferBytes", bytes);
        return self();
    }

    /** {@code SO_RCVBUF}. By default the system sizes it. */
    public final B receiveBufferBytes(int bytes) {
        receiveBufferBytes = Checks.positive("receiveBufferBytes", bytes);
        return self();
    }

    /** {@code IP_TOS} or {@code IPV6_TCLASS}, from 0 (the default) to 255. */
    public final B trafficClass(int value) {
        trafficClass = Checks.inRange("trafficClass", value, 0, 255);
        return self();
    }

    /**
     * A channel stops being writable when more than {@code highBytes} are queued, and is writable again at
     * {@code lowBytes}. The defaults are 32 KiB and 64 KiB. While a server's channel answers one large read, the high mark
     * rises to that read's size, up to 256 KiB.
     */
    public final B waterMarks(int lowBytes, int highBytes) {
        lowWaterBytes = Checks.inRange("lowBytes", lowBytes, 0, Checks.positive("highBytes", highBytes));
        highWaterBytes = highBytes;
        return self();
    }

    /** A channel is aborted if more than this waits to be sent, apart from its largest message. By default 64 MiB. */
    public final B maxQueuedOutputBytes(long bytes) {
        maxQueuedOutputBytes = Checks.atLeast("maxQueuedOutputBytes", bytes, 1);
        return self();
    }

    /** A channel is closed if its pipeline leaves more than this unread. By default 64 MiB. */
    public final B maxUnreadInputBytes(long bytes) {
        maxUnreadInputBytes = Checks.atLeast("maxUnreadInputBytes", bytes, 1);
        return self();
    }

    /** A channel is closed if more of other threads' writes than this wait for its loop. By default 1,048,576. */
    public final B maxPendingWrites(int writes) {
        maxPendingWrites = Checks.inRange("maxPendingWrites", writes, 1, Integer.MAX_VALUE - 1);
        return self();
    }

    /** A channel is aborted if it has output and the peer takes none of it for this long. By default 60 seconds. */
    public final B writeTimeout(Duration timeout) {
        writeTimeoutNanos = Checks.positiveNanos("writeTimeout", timeout);
        return self();
    }

    /**
     * How long a close waits for the peer's EOF once the peer has everything. Closing a socket while the peer still sends
     * resets the connection, which can destroy what the peer has not yet read. By default 2 seconds.
     */
    public final B closeTimeout(Duration timeout) {
        closeTimeoutNanos = Checks.nanos("closeTimeout", timeout);
        return self();
    }

    final SocketOptions socketOptions(boolean reusePort, @Nullable InetSocketAddress localAddress) {
        return new SocketOptions(
                noDelay,
                keepAlive,
                reusePort,
                sendBufferBytes,
                receiveBufferBytes,
                trafficClass,
                liveness,
                localAddress);
    }

    final Limits limits(boolean accepted, HandlerLimit handlers) {
        return new Limits(
                lowWaterBytes,
                highWaterBytes,
                maxQueuedOutputBytes,
                maxUnreadInputBytes,
                maxPendingWrites,
                writeTimeoutNanos,
                closeTimeoutNanos,
                accepted,
                handlers);
    }
}
