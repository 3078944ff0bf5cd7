package io.gyre.udp;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.CommandQueue;
import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.transport.Datagrams;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One UDP socket's life, the same on every transport. Its state belongs to the loop; other threads queue commands,
 * which the loop carries out before any of its own. As for a connection, calls only change state, and {@link #settle}
 * does what follows.
 */
final class UdpLink extends LoopResource implements UdpChannel, Datagrams.Events {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    /** Settings copied from {@link UdpBootstrap}. */
    record Plan(UdpHandler handler, Datagrams.Options options, int maxDatagramBytes, long maxQueuedOutputBytes) {}

    @FunctionalInterface
    private interface Callback {
        void call() throws Exception;
    }

    private final EventLoop loop;
    private final Reactor reactor;
    private final Plan plan;
    private final @Nullable InetSocketAddress peer;
    private final Datagrams socket;
    private final GuardedFuture<CloseReason> closed = new GuardedFuture<>();
    private final CommandQueue commands = new CommandQueue(this::scheduleDrain);
    private final AtomicLong queuedBytes = new AtomicLong();
    private volatile boolean closing;
    private volatile boolean unwritable;

    private final UdpOutput output;
    private final Set<List<Object>> groups = new HashSet<>();

    /** The rest of the batch in which reading was paused. */
    private final ArrayDeque<Datagram> parked = new ArrayDeque<>(0);

    private boolean paused;
    private boolean blocked;
    private boolean released;
    private boolean discarded;
    private @Nullable CloseReason reason;
    private @Nullable Timer deadline;

    /** For the loop: opens a socket. */
    UdpLink(EventLoop loop, Plan plan, InetSocketAddress local, @Nullable InetSocketAddress peer) throws IOException {
        this.loop = loop;
        reactor = Reactor.of(loop);
        this.plan = plan;
        this.peer = peer;
        output = new UdpOutput(peer, this::raise, reactor.meters);
        socket = reactor.transport.openDatagrams(local, peer, plan.options, this);
        reactor.enter(this);
    }

    /** Whether the system gave it the very port that it is connected to, which nothing else then listens on. */
    boolean isConnectedToItself() {
        return localAddress().equals(peer);
    }

    /** Closes a socket that was never opened, and so owes its handler nothing. */
    void discard() {

        discarded = true;
        evict(null);
    }

    void open() {
        fire(() -> plan.handler.onOpen(this));
        reactor.settleLater(this);
    }

    @Override
    public boolean write(Datagram datagram) {
        return enqueue(new UdpOutput.Outgoing(Objects.requireNonNull(datagram, "datagram"), null));
    }

    @Override
    public boolean write(Bytes payload) {
        if (peer == null) {
            throw new IllegalStateException(this + " is not connected; write a Datagram, which has an address");
        }
        return write(new Datagram(payload, peer));
    }

    @Override
    public CompletableFuture<@Nullable Void> send(Datagram datagram) {
        var receipt = new GuardedFuture<@Nullable Void>();
        if (!enqueue(new UdpOutput.Outgoing(Objects.requireNonNull(datagram, "datagram"), receipt))) {
            String full = "maxQueuedOutputBytes (" + plan.maxQueuedOutputBytes + ") are waiting to be sent";
            receipt.completeExceptionally(closing ? isClosed() : new DatagramException(full, datagram.address(), null));
        }
        return receipt;
    }

    private boolean enqueue(UdpOutput.Outgoing outgoing) {
        if (closing || queuedBytes.get() >= plan.maxQueuedOutputBytes) {
            return false;
        }
        long bytes = queuedBytes.addAndGet(outgoing.weight());
        // A close waits for every datagram that is counted, so one that is counted too late must be refused.
        if (closing) {
            perform(() -> queuedBytes.addAndGet(-outgoing.weight()));
            return false;
        }
        if (bytes > plan.maxQueuedOutputBytes / 2) {
            unwritable = true;
        }
        perform(() -> {
            if (!released) {
                output.add(outgoing);
            } else if (outgoing.receipt() != null) {
                outgoing.receipt().completeExceptionally(isClosed());
            }
        });
        return true;
    }

    @Override
    public boolean isWritable() {
        return !unwritable && !closing;
    }

    @Override
    public boolean isOpen() {
        return !closing;
    }

    @Override
    public void pauseReading() {
        perform(() -> paused = true);
    }

    @Override
    public void resumeReading() {
        perform(() -> paused = false);
    }

    @Override
    public CompletableFuture<@Nullable Void> joinGroup(InetAddress group, NetworkInterface via) {
        return membership(group, via, true);
    }

    @Override
    public CompletableFuture<@Nullable Void> leaveGroup(InetAddress group, NetworkInterface via) {
        return membership(group, via, false);
    }

    private CompletableFuture<@Nullable Void> membership(InetAddress group, NetworkInterface via, boolean member) {
        if (!group.isMulticastAddress()) {
            throw new IllegalArgumentException(group.getHostAddress() + " is not a multicast address");
        }
        List<Object> name = List.of(group, via);
        var done = new GuardedFuture<@Nullable Void>();
        perform(() -> {
            try {
                if (released) {
                    throw isClosed();
                }
                if (groups.contains(name) != member) {
                    socket.membership(group, via, member);
                    var _ = member ? groups.add(name) : groups.remove(name);
                }
                done.complete(null);
            } catch (IOException | IllegalArgumentException e) {
                done.completeExceptionally(new SocketException(
                        "cannot change the membership of " + group.getHostAddress() + " on " + via.getName() + ": "
                                + e.getMessage(),
                        e));
            }
        });
        return done;
    }

    @Override
    public InetSocketAddress localAddress() {
        return socket.localAddress();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return peer;
    }

    @Override
    public EventLoop loop() {
        return loop;
    }

    @Override
    public CompletableFuture<CloseReason> closed() {
        return closed.copy();
    }

    @Override
    public void close() {
        close(CloseReason.of(Kind.CLOSED, "close() was called"));
    }

    private void close(CloseReason why) {
        closing = true;
        perform(() -> reason = reason == null ? why : reason);
    }

    @Override
    public String toString() {
        return "the UDP socket on " + localAddress();
    }

    private void perform(Runnable command) {
        if (reactor.inLoop() && !commands.isDue()) {
            command.run();
        } else if (!commands.post(command)) {
            // The socket is closed, so all that is left for a command is to fail its future.
            command.run();
        }
        if (reactor.inLoop()) {
            reactor.settleLater(this);
        }
    }

    private void scheduleDrain() {
        reactor.submit(() -> reactor.settleLater(this));
    }

    @Override
    protected void settle() {
        commands.take();
        if (released) {
            return;
        }
        while (!paused && !closing && !parked.isEmpty()) {
            deliver(parked.remove());
        }
        if (!blocked && !output.sendTo(socket)) {
            blocked = true;
            socket.awaitSendable();
        }
        if (queuedBytes.addAndGet(-output.takeDoneBytes()) <= plan.maxQueuedOutputBytes / 4 && unwritable && !closing) {
            unwritable = false;
            fire(() -> plan.handler.onWritable(this));
        }
        if (reason != null && queuedBytes.get() == 0) {
            release();
            return;
        }
        if (reason != null && deadline == null) {
            deadline = loop.schedule(() -> evict(null), CLOSE_TIMEOUT);
        }
        socket.receiving(!paused && !closing);
        if (!blocked && !output.isEmpty()) {
            reactor.settleLater(this);
        }
    }

    @Override
    protected void drain() {
        close(CloseReason.of(Kind.SHUTDOWN, "its loop shut down"));
    }

    @Override
    protected void evict(@Nullable Throwable cause) {
        closing = true;
        commands.take();
        if (!released) {
            reason = cause != null
                    ? CloseReason.of(Kind.ERROR, cause)
                    : CloseReason.of(Kind.ABORTED, "it was still open when the time for closing ended");
            release();
        }
    }

    private void release() {
        released = true;
        if (deadline != null) {
            deadline.cancel();
        }
        if (socket.close()) {
            onClosed();
        }
    }

    @Override
    public void onReceived(
            ByteBuffer memory, int offset, int length, InetSocketAddress from, @Nullable InetAddress local) {
        reactor.meters.bytesRead += length;
        commands.take();
        if (closing) {
            return;
        }
        if (length > plan.maxDatagramBytes) {
            raise(new DatagramException(
                    "a datagram from " + from + " has " + length + " bytes; maxDatagramBytes is "
                            + plan.maxDatagramBytes,
                    from,
                    null));
            return;
        }
        var datagram = new Datagram(Bytes.copyOf(memory, offset, length), from, local);
        if (paused || !parked.isEmpty()) {
            parked.add(datagram);
        } else {
            deliver(datagram);
        }
    }

    @Override
    public void onReceiveFailed(IOException cause) {
        raise(cause);
    }

    @Override
    public void onBroken(IOException cause) {
        Log.warn("Closing " + this, cause);
        evict(cause);
    }

    @Override
    public void onSendable() {
        blocked = false;
        reactor.settleLater(this);
    }

    @Override
    public void onClosed() {
        CloseReason why = Objects.requireNonNull(reason);
        var last = new CloseReason(why.kind(), why.message(), why.cause(), !why.isOrderly() && queuedBytes.get() > 0);
        commands.seal();
        parked.clear();
        output.drop(last);
        reactor.leave(this);
        try {
            if (!discarded) {
                plan.handler.onClose(this, last);
            }
        } catch (Throwable thrown) {
            Log.warn("onClose threw on " + this, thrown);
        }
        closed.complete(last);
    }

    private void deliver(Datagram datagram) {
        fire(() -> plan.handler.onRead(this, datagram));
        commands.take();
    }

    private void fire(Callback callback) {
        reactor.running = this;
        try {
            callback.call();
        } catch (Exception e) {
            raise(e);
        } catch (Throwable thrown) {
            Log.warn("A callback threw on " + this, thrown);
        }
        reactor.running = null;
    }

    private void raise(Exception cause) {
        try {
            plan.handler.onError(this, cause);
        } catch (Throwable untaken) {
            // A peer can cause these at will, so they must not be able to fill the log.
            boolean peers = untaken instanceof BadInputException
                    || untaken instanceof PortUnreachableException
                    || (untaken instanceof DatagramException && untaken.getCause() == null);
            Log.log(
                    peers ? Level.DEBUG : Level.WARNING,
                    "An error on " + this + ": "
                            + CloseReason.of(Kind.ERROR, untaken).message(),
                    untaken);
        }
    }

    private ChannelClosedException isClosed() {
        return new ChannelClosedException(CloseReason.of(Kind.CLOSED, this + " is closed"));
    }
}
