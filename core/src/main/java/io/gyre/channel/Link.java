package io.gyre.channel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.CloseReason.Kind;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.reactor.Fields;
import io.gyre.reactor.MemoryBudget;
import io.gyre.reactor.Reactor;
import io.gyre.transport.FlightEvents;
import io.gyre.transport.Log;
import io.gyre.transport.Socket;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One connection's life, from its arrival on a loop to {@code onClose}; the same on every transport.
 *
 * <p>All state belongs to the {@code owner} thread. Other threads, and every thread while the connection is between
 * loops, go through the {@link Outbox}. Calls and events only change state and ask to be settled. {@link #settle},
 * after a read or at the end of the turn, does what follows from the state, which is why callbacks never nest.
 */
final class Link extends Identity implements Stream.Events {
    private static final CloseReason CLOSED = CloseReason.of(Kind.CLOSED, "close() was called");
    private static final CloseReason PEER_CLOSED = CloseReason.of(Kind.PEER_CLOSED, "the peer closed the connection");
    private static final CloseReason SHUTDOWN = CloseReason.of(Kind.SHUTDOWN, "the server or its loop shut down");

    /** Less than this is not worth an account with the budget. */
    static final int UNCHARGED_BYTES = 2048;

    private static final long PROGRESS_CHECK_NANOS = 500_000_000;
    private static final VarHandle OUTBOX = Fields.handle(MethodHandles.lookup(), "outbox", Outbox.class);

    /** A connection goes down this list, except that one that has been admitted goes from MOVING back to OPEN. */
    private enum Phase {
        /** On no loop, or waiting for a transport to let go. */
        MOVING,
        OPEN,
        /** Input is discarded, and what was written is being sent. */
        FLUSHING,
        /** Our EOF is sent, and the peer's is awaited. */
        LINGERING,
        /** To be closed at the end of the turn. */
        DONE,
        /** Waiting for the transport to let go. */
        DETACHING,
        CLOSED
    }

    final Limits limits;
    final Inbound inbound = new Inbound(this);
    final Outbound outbound;
    final Chain chain;
    final @Nullable Server server;
    Reactor reactor;

    /** Set until the connection is admitted. */
    @Nullable
    Admission admission;

    private volatile EventLoop loop;

    /** Made when another thread first calls. Most connections never have one. */
    private volatile @Nullable Outbox outbox;

    private volatile boolean ended;

    /** Any thread may compare itself with it: only a thread's own write can make the two equal. */
    private @Nullable Thread owner;

    private Phase phase = Phase.MOVING;
    private volatile boolean closing;
    private @Nullable CloseReason reason;
    private @Nullable Stream stream;
    private @Nullable Timer timer;
    private MemoryBudget.@Nullable Account account;
    private boolean draining;
    private volatile boolean lost;
    private boolean aborted;

    /** Makes a connection that is counted on the given loop, but has yet to {@link #arrive} on any. */
    Link(Socket socket, Limits limits, @Nullable Server server, EventLoop loop) {
        super(socket);
        this.limits = limits;
        outbound = new Outbound(this);
        chain = new Chain(this);
        this.server = server;
        this.loop = loop;
        reactor = Reactor.of(loop);
        reactor.connections.incrementAndGet();
    }

    @Override
    public EventLoop loop() {
        return loop;
    }

    boolean isLoop() {
        return Thread.currentThread() == owner;
    }

    void checkLoop() {
        if (!isLoop()) {
            throw new IllegalStateException("only " + loop + " may call this, not " + Thread.currentThread());
        }
    }

    boolean isOpen() {
        return !closing && !ended;
    }

    /** Whether this side has chosen to close, so that input which has not been delivered never will be. */
    boolean isClosing() {
        return closing;
    }

    /** Whether the connection has closed. Any thread may ask. */
    boolean hasEnded() {
        return ended;
    }

    /** Whether the connection has failed, although input may be left to deliver. Any thread may ask. */
    boolean isLost() {
        return lost;
    }

    boolean isDraining() {
        return draining;
    }

    boolean isClosed() {
        return phase == Phase.CLOSED;
    }

    boolean isAccepted() {
        return server != null;
    }

    boolean isAttached() {
        return stream != null;
    }

    boolean isCharged() {
        return account != null;
    }

    boolean isLeaving() {
        return phase == Phase.MOVING || (admission != null && admission.isGranted());
    }

    Stream stream() {
        return Objects.requireNonNull(stream);
    }

    /** Why it is closing, if it is. Another thread may see a stale answer. */
    @Nullable
    CloseReason reason() {
        return reason;
    }

    /** A connection that is leaving is settled when it arrives, so it is never in two loops' lists. */
    void settleLater() {
        if (!isUnsettled() && stream != null) {
            reactor.settleLater(this);
        }
    }

    Outbox outbox() {
        Outbox seen = outbox;
        if (seen == null) {
            OUTBOX.compareAndSet(this, (Outbox) null, new Outbox(this));
            return outbox();
        }
        return seen;
    }

    @Nullable
    Outbox outboxIfAny() {
        return outbox;
    }

    /** For the loop: carries out what other threads have asked for so far. */
    void takePosted() {
        // A plain read sees all that happened before, and unlike a volatile one leaves the compiler free.
        var seen = (Outbox) OUTBOX.get(this);
        if (seen != null) {
            seen.take();
        }
    }

    /**
     * Runs an action on the loop, after all that was asked of the connection before. Returns false if it never will.
     */
    boolean perform(Runnable action) {
        if (!isLoop()) {
            return outbox().post(action);
        }
        if (!outbound.isWriting()) {
            takePosted();
        }
        if (!isClosed()) {
            action.run();
        }
        return !isClosed();
    }

    // Coming and going

    /** For the loop that it is counted on, while it is on none: sends it to the given one. */
    void sendTo(EventLoop target, Runnable onArrival) {
        EventLoop origin = loop;
        assign(target);
        if (target.inEventLoop()) {
            onArrival.run();
        } else if (reactor.isShuttingDown() || !reactor.submit(onArrival)) {
            // A loop that begins to shut down any later sees the count, and waits for the connection.
            assign(origin);
            Reactor.of(target).submit(() -> {});
            arrive(null);
        }
    }

    private void assign(EventLoop target) {
        if (target != loop) {
            reactor.connections.decrementAndGet();
            reactor = Reactor.of(target);
            reactor.connections.incrementAndGet();
            loop = target;
        }
    }

    /**
     * For the loop that it was sent to: starts to serve it there, or with no initializer or during a shutdown only
     * sends what is queued. Returns false if it was closed instead.
     */
    boolean arrive(@Nullable Initializer initializer) {
        boolean late = initializer == null || reactor.isShuttingDown() || (server != null && server.isStopping());
        if (late && (outbound.queuedBytes() == 0 || reactor.isEvicting() || (server != null && server.isOutOfTime()))) {
            turnAway(SHUTDOWN);
            return false;
        }
        try {
            stream = reactor.transport.attach(socket, this);
        } catch (IOException e) {
            turnAway(CloseReason.of(Kind.CONNECTION_LOST, e));
            return false;
        }
        owner = reactor.thread;
        phase = Phase.OPEN;
        reactor.enter(this);
        inbound.attach();
        outbound.attach();
        chain.attachStages();
        if (initializer != null && !late) {
            start(initializer);
        }
        // Volatile, because a poster may have asked the loop that the connection has left.
        Outbox posted = outbox;
        if (posted != null) {
            posted.takeAll();
        }
        if (late) {
            closeNow(SHUTDOWN);
        }
        return true;
    }

    /** Puts a new chain on top. */
    void start(Initializer initializer) {
        try {
            chain.install(chain.build(initializer::initialize));
        } catch (Throwable thrown) {
            failNow(thrown);
        }
    }

    /** Closes a connection that is on no loop. */
    void turnAway(CloseReason why) {
        owner = reactor.thread;
        reactor.enter(this);
        note(why);
        finish();
    }

    /** Leaves the loop for another. The admission hears when the transport has let go. */
    void leave() {
        phase = Phase.MOVING;
        owner = null;
        detach();
    }

    private void detach() {
        Stream attached = stream();
        stream = null;
        stopTimer();
        if (attached.detach(phase != Phase.MOVING)) {
            onDetached();
        }
    }

    @Override
    public void onDetached() {
        if (phase != Phase.MOVING) {
            finish();
            return;
        }
        Admission granted = Objects.requireNonNull(admission);
        granted.pack();
        vacate();
        reactor.leave(this);
        admission = null;
        granted.depart();
    }

    private void vacate() {
        inbound.detach();
        outbound.detach();
        closeAccount();
    }

    private void closeAccount() {
        if (account != null) {
            reactor.meters.queuedBytes += account.noteQueued(0);
            account.close();
            account = null;
        }
    }

    private void finish() {
        phase = Phase.CLOSED;
        outbound.drop();
        inbound.discard();
        ended = true;
        Outbox posted = outbox;
        if (posted != null) {
            posted.seal();
        }
        CloseReason why = Objects.requireNonNull(reason);
        why = outbound.hasUnsent() ? why.withUnsent() : why;
        reason = why;
        // A plain EOF would pass off what the peer has received as all that there was.
        if (!lost && (aborted || outbound.queuedBytes() > 0)) {
            socket.reset();
        } else if (reactor.isEvicting()) {
            socket.close();
        } else {
            reactor.transport.discard(socket);
        }
        vacate();
        reactor.leave(this);
        reactor.connections.decrementAndGet();
        if (admission != null) {
            admission.stopClock();
        }
        reactor.meters.countClose(why.kind());
        if (!why.isOrderly()) {
            FlightEvents.abnormalClose(this, why.kind().name(), why.message(), why.unsent());
        }
        outbound.finish(why);
        chain.closeAll(why);
        announceClosed(why);
        if (server != null) {
            server.onConnectionClosed();
        }
    }

    // Closing. Any thread may call close, abort and fail.

    void close(@Nullable CloseReason why) {
        closing = true;
        outbound.refusesWrites = true;
        perform(() -> closeNow(why));
    }

    private void closeNow(@Nullable CloseReason why) {
        if (why != null) {
            note(why);
        } else if (reason == null) {
            note(inbound.hasDeliveredEof() ? PEER_CLOSED : draining ? SHUTDOWN : CLOSED);
        }
        if (phase == Phase.OPEN) {
            closing = true;
            phase = Phase.FLUSHING;
            outbound.end();
            if (!chain.awaitsHandshake()) {
                inbound.discard();
            }
        }
    }

    void abort(CloseReason why) {
        closing = true;
        if (!isLoop()) {
            outbound.refusesWrites = true;
            outbox().post(() -> abort(why));
        } else if (phase.compareTo(Phase.DONE) < 0) {
            note(why);
            aborted = true;
            phase = Phase.DONE;
            outbound.drop();
            inbound.discard();
        }
    }

    /** Closes the channel because an executor would not take its work. */
    void reject(Throwable cause) {
        close(new CloseReason(Kind.REJECTED, "the offload executor refused its work: " + cause, cause, false));
    }

    /** Closes the channel because of an exception that nothing took. */
    void fail(Throwable thrown) {
        close(explain(thrown));
    }

    /** As {@link #fail}, for the loop, and ahead of whatever other threads have asked for. */
    void failNow(Throwable thrown) {
        closeNow(explain(thrown));
    }

    /** Logs an exception that ends the connection, and returns the reason that it makes. */
    CloseReason explain(Throwable thrown) {
        var why = thrown instanceof BadInputException bad ? bad.reason() : CloseReason.of(Kind.ERROR, thrown);
        Log.log(why.kind() == Kind.ERROR ? Level.WARNING : Level.DEBUG, "Closing " + this + ": " + why, why.cause());
        return why;
    }

    boolean isExplainedBy(BadInputException bad) {
        return reason != null && reason.cause() == bad.reason().cause();
    }

    /** The connection has failed. What the kernel still yields is delivered, and then it closes. */
    void lose(IOException cause) {
        note(CloseReason.of(Kind.CONNECTION_LOST, cause));
        lost = true;
        outbound.drop();
        outbound.activeAtNanos = reactor.now();
        inbound.distrustEof();
        settleLater();
    }

    private void note(CloseReason why) {
        if (!isClosed() && (reason == null || (reason.isOrderly() && !why.isOrderly()))) {
            reason = why;
        }
    }

    @Override
    protected void drain() {
        if (phase == Phase.OPEN && !draining) {
            takePosted();
            chain.fire((_, _) -> {});
            draining = true;
            if (isLeaving()) {
                closeNow(SHUTDOWN);
            } else if (phase == Phase.OPEN) {
                chain.fire(ChannelHandler::onDrain);
            }
        }
    }

    @Override
    protected void evict(@Nullable Throwable cause) {
        if (cause != null) {
            abort(CloseReason.of(Kind.ERROR, cause));
        } else if (phase == Phase.LINGERING) {
            phase = Phase.DONE;
            settleLater();
        } else {
            abort(CloseReason.of(Kind.ABORTED, "it was still open when the grace period of a shutdown ended"));
        }
    }

    // The end of a turn

    @Override
    protected void settle() {
        if (!isAttached()) {
            return;
        }
        try {
            if (phase != Phase.DONE) {
                takePosted();
                inbound.catchUp();
                outbound.flush(phase == Phase.FLUSHING && inbound.hasEnded());
                outbound.announce();
                chain.endTurn();
                if (account != null) {
                    recharge();
                }
                advance();
            }
        } catch (Throwable thrown) {
            abort(explain(thrown));
        }
        if (phase == Phase.DONE) {
            phase = Phase.DETACHING;
            detach();
        } else if (phase == Phase.OPEN && admission != null && admission.isGranted() && !isUnsettled()) {
            admission.begin();
        }
    }

    private void advance() {
        if (phase == Phase.OPEN
                && outbound.isShut()
                && inbound.hasDeliveredEof()
                && !inbound.halted
                && !chain.isOffloadBehind()) {
            note(PEER_CLOSED);
            phase = Phase.DONE;
        }
        if (phase == Phase.DONE) {
            return;
        }
        if (lost && (phase != Phase.OPEN || inbound.isExhausted())) {
            phase = Phase.DONE;
        } else if (lost) {
            watchProgress();
        } else if (phase != Phase.OPEN && outbound.isShut() && inbound.hasEnded()) {
            phase = Phase.DONE;
        } else if (phase == Phase.FLUSHING && outbound.isShut()) {
            phase = Phase.LINGERING;
            stopTimer();
            timer = loop.schedule(this::stopLingering, limits.closeTimeoutNanos(), NANOSECONDS);
        }
    }

    /** All was sent, so the kind of close stands. But the peer may not have read it, so the message says so. */
    private void stopLingering() {
        if (phase == Phase.LINGERING && reason != null && reason.isOrderly()) {
            reason = CloseReason.of(
                    reason.kind(),
                    reason.message() + "; the peer sent no EOF within closeTimeout ("
                            + Duration.ofNanos(limits.closeTimeoutNanos()) + ")");
        }
        evict(null);
    }

    /** Has the output's progress checked until it no longer waits. */
    void watchProgress() {
        if (timer == null) {
            long period = Math.clamp(limits.writeTimeoutNanos() / 4, 1, PROGRESS_CHECK_NANOS);
            timer = loop.scheduleWithFixedDelay(
                    () -> {
                        if (!outbound.checkProgress()) {
                            stopTimer();
                        }
                    },
                    period,
                    period,
                    NANOSECONDS);
        }
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    /** Brings the connection's account with the memory budget up to date. That may abort it, or others. */
    void recharge() {
        long bytes = inbound.unreadBytes() + outbound.memoryBytes();
        if (bytes < UNCHARGED_BYTES && !outbound.queue.hasBacklog()) {
            closeAccount();
            return;
        }
        MemoryBudget budget = reactor.budget;
        if (account == null) {
            account = budget.open(() -> abort(CloseReason.of(
                    Kind.LIMIT_EXCEEDED,
                    "it had the largest backlog when all channels together passed maxBufferedBytes ("
                            + budget.limitBytes() + ")")));
        }
        reactor.meters.queuedBytes += account.noteQueued(outbound.queuedBytes());
        long now = reactor.now();
        long stillNanos = now - outbound.activeAtNanos;
        stillNanos = outbound.isWaiting() ? stillNanos : Math.min(stillNanos, inbound.silentNanos(now));
        account.update(bytes - outbound.queue.share(account), outbound.largestMessageBytes(), now - stillNanos, now);
    }

    // The transport's events

    @Override
    public void onReceived(ByteBuffer memory, int offset, int length) {
        reactor.meters.bytesRead += length;
        boolean settles = isAttached() && reserveSettling();
        try {
            if (isLoop()) {
                takePosted();
            }
            inbound.received(memory, offset, length);
        } catch (Throwable thrown) {
            abort(explain(thrown));
        }
        if (settles) {
            settleNow();
        }
    }

    @Override
    public void onEndOfInput() {
        inbound.ended(lost);
        settleLater();
    }

    @Override
    public void onReceiveFailed(IOException cause) {
        inbound.ended(true);
        lose(cause);
    }

    @Override
    public void onSent(int count) {
        outbound.sentLater(count);
    }

    @Override
    public void onSendFailed(IOException cause) {
        outbound.sendFailed(cause);
    }

    @Override
    public void onSendable() {
        outbound.retry();
    }
}
