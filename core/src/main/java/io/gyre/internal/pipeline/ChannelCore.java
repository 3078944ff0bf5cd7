package io.gyre.internal.pipeline;

import static io.gyre.internal.pipeline.StageAccess.STAGES;
import static io.gyre.spi.memory.BufferAccess.BUFFERS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.gyre.buffer.Buffer;
import io.gyre.channel.Attribute;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.channel.PeerCredentials;
import io.gyre.internal.log.FlightEvents;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.CommandQueue;
import io.gyre.internal.loop.Fields;
import io.gyre.internal.loop.HeapRecovery;
import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.memory.MemoryAccount;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.stream.Carrier;
import io.gyre.spi.stream.ChannelIo;
import io.gyre.spi.stream.Framing;
import io.gyre.spi.stream.Relay;
import io.gyre.spi.stream.SegmentQueue;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * One channel's life, from its arrival on a loop to {@code onClose}, over any {@link ChannelIo}. It alone changes the
 * {@link Lifecycle}, and passes between its parts what each must know of the others.
 *
 * <p>A byte comes in through {@link #onReadable}, which asks the {@link MemoryAccount}, and {@link #onReceived}, which has
 * the {@link Pipeline} deliver it as far as the {@link ReadGate} allows. A message goes out through the
 * {@link ChannelWriter} into the {@link WriteQueue}, from which {@link #send} offers it to the I/O.
 *
 * <p>All state belongs to the {@code owner} thread. Other threads, and every thread while the channel is between loops,
 * go through the {@link CommandQueue}. Calls and events only change state and ask to be settled. {@link #settle}, after a
 * read or at the end of the turn, does what follows from the state, which is why callbacks never nest.
 */
public final class ChannelCore extends LoopResource
        implements Connection, Carrier, ChannelIo.Events, MemoryAccount.Holder {
    private static final CloseReason CLOSED = CloseReason.of(Kind.CLOSED, "close() was called");
    private static final CloseReason PEER_CLOSED = CloseReason.of(Kind.PEER_CLOSED, "the peer closed the connection");
    private static final CloseReason SHUTDOWN = CloseReason.of(Kind.SHUTDOWN, "the server or its loop shut down");
    private static final long PROGRESS_CHECK_NANOS = MILLISECONDS.toNanos(500);
    private static final long STALE_POLL_NANOS = MILLISECONDS.toNanos(100);

    /** For shorter replies, going on past the high mark takes longer than the copy that it saves. */
    private static final int MIN_LONG_REPLY_BYTES = 512;

    private static final int FLUSHES_PER_TURN = 8;
    private static final AtomicLong IDS = new AtomicLong();
    private static final VarHandle COMMANDS = Fields.handle(MethodHandles.lookup(), "commands", CommandQueue.class);
    private static final VarHandle ATTACHMENTS =
            Fields.handle(MethodHandles.lookup(), "attachments", Attachments.class);

    private final long id = IDS.incrementAndGet();
    private final ChannelIo io;
    private final Limits limits;
    private final WriteQueue output = new WriteQueue();
    private final ChannelWriter writer;
    private final Pipeline pipeline;
    private @Nullable ChannelOwner server;
    private volatile Reactor reactor;

    /** Any thread may compare itself with it: only a thread's own write can make the two equal. */
    private @Nullable Thread owner;

    private Lifecycle state = Lifecycle.OPEN;

    // These are made on demand. Most channels never have them.
    private volatile @Nullable CommandQueue commands;
    private volatile @Nullable Attachments attachments;
    private @Nullable MemoryAccount account;
    private @Nullable CloseRecord ending;
    private @Nullable Alarm progressCheck;

    /** What to do once the I/O has let go of the loop, in a hand-over. */
    private @Nullable Runnable departure;

    /** The pieces of work that keep it on its loop after it has closed. */
    private int retained;

    private boolean attached;

    /** Whether it is inside {@link #send}, whose callers settle it anyway. */
    private boolean sending;

    private boolean readingOff = true;

    // What other threads may know of the state: this side has chosen to close; the connection has ended, by anyone's
    // doing; the handler gets no more input; onClose has been called.
    private volatile boolean closing;
    private volatile boolean disconnected;
    private volatile boolean finished;
    private volatile boolean closeAnnounced;

    /** Makes a channel that is counted on the given loop, but has yet to {@link #arrive} on any. */
    public ChannelCore(ChannelIo io, Limits limits, @Nullable ChannelOwner server, EventLoop loop) {
        this.io = io;
        this.limits = limits;
        this.server = server;
        writer = new ChannelWriter(this, output, limits);
        pipeline = new Pipeline(new IoLayer(this));
        reactor = Reactor.of(loop);
        reactor.connections.incrementAndGet();
    }

    // The connection, for any thread

    @Override
    public long id() {
        return id;
    }

    @Override
    public SocketAddress localAddress() {
        return io.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return io.remoteAddress();
    }

    @Override
    public EventLoop loop() {
        return reactor.loop;
    }

    @Override
    public CompletableFuture<CloseReason> closed() {
        CompletableFuture<CloseReason> pending = attachments().closed();
        return closeAnnounced ? GuardedFuture.of(Objects.requireNonNull(reason())) : pending;
    }

    @Override
    public <T> @Nullable T get(Attribute<T> attribute) {
        Attachments seen = attachments;
        return seen == null ? null : seen.get(attribute);
    }

    @Override
    public <T> void set(Attribute<T> attribute, @Nullable T value) {
        attachments().set(attribute, value);
    }

    @Override
    public String toString() {
        return "connection " + id + " with " + remoteAddress();
    }

    private Attachments attachments() {
        if (attachments == null) {
            ATTACHMENTS.compareAndSet(this, (Attachments) null, new Attachments());
        }
        return Objects.requireNonNull(attachments);
    }

    public Reactor reactor() {
        return reactor;
    }

    @Override
    public MemoryBudget budget() {
        return reactor.budget;
    }

    public Limits limits() {
        return limits;
    }

    public Pipeline pipeline() {
        return pipeline;
    }

    SegmentQueue output() {
        return output;
    }

    public ChannelWriter writer() {
        return writer;
    }

    /** Its server, or its admission to that; null for a client's. */
    public @Nullable ChannelOwner server() {
        return server;
    }

    public boolean isBeingAdmitted() {
        return server != null && server.isAdmission();
    }

    @Override
    public boolean isAccepted() {
        return limits.accepted();
    }

    public boolean isOpen() {
        return !closing && !disconnected;
    }

    /** Whether this side has chosen to close, so that input which has not been delivered never will be. */
    public boolean isClosing() {
        return closing;
    }

    /** Whether the handler may yet be given input, also if the connection has been lost. */
    public boolean isDelivering() {
        return !closing && !finished;
    }

    /** Why it is closing, if it is. Another thread may see a stale answer. */
    public @Nullable CloseReason reason() {
        CloseRecord seen = ending;
        return seen == null ? null : seen.reason();
    }

    /** What to throw when the channel cannot do something: its reason, or if it has none yet, this. */
    public ChannelClosedException cannot(String why) {
        return new ChannelClosedException(
                Objects.requireNonNullElseGet(reason(), () -> CloseReason.of(Kind.CLOSED, why)));
    }

    public boolean isLoop() {
        return Thread.currentThread() == owner;
    }

    public void checkLoop() {
        if (!isLoop()) {
            throw new IllegalStateException("only " + loop() + " may call this, not " + Thread.currentThread());
        }
    }

    // Calls from other threads

    public CommandQueue commands() {
        if (commands == null) {
            // If the channel has moved on, the loop that it goes to takes the commands when it arrives.
            Runnable visit = () -> {
                if (isLoop()) {
                    guarded(this::runAllCommands);
                }
            };
            var made = new CommandQueue(() -> reactor.submit(visit));
            synchronized (output) {
                if (commands == null) {
                    if (isClosed()) {
                        made.seal();
                    }
                    commands = made;
                }
            }
        }
        return Objects.requireNonNull(commands);
    }

    int pendingWriteBytes() {
        CommandQueue seen = commands;
        return seen == null ? 0 : seen.pendingBytes();
    }

    /** Runs an action on the loop, after all that was asked of the channel before. Returns false if it never will. */
    public boolean perform(Runnable action) {
        if (!isLoop()) {
            return commands().post(action);
        }
        if (!writer.isEncoding()) {
            runPostedCommands();
        }
        boolean runs = !isClosed();
        if (runs) {
            action.run();
        }
        return runs;
    }

    /** Runs an action on the loop later, also if the channel has closed. Returns false if the loop has ended. */
    @Override
    public boolean post(Runnable action) {
        Runnable task = () -> {
            if (isLoop()) {
                runPostedCommands();
                action.run();
            } else {
                // It has moved, or is on its way.
                commands().post(() -> post(action));
            }
        };
        return reactor.submit(task);
    }

    /** For the loop: carries out what other threads have asked for so far. */
    public void runPostedCommands() {
        if (hasPostedCommands()) {
            writer.take(commands());
        }
    }

    boolean hasPostedCommands() {
        // A plain read sees all that happened before, and unlike a volatile one leaves the compiler free.
        var seen = (CommandQueue) COMMANDS.get(this);
        return seen != null && seen.isDue();
    }

    /** As {@link #runPostedCommands}, and also what was posted without having happened before. */
    public void runAllCommands() {
        CommandQueue seen = commands;
        if (seen != null) {
            writer.take(seen);
        }
    }

    // Coming and going

    /** For the loop that it is counted on, while it is on none: sends it to the given one. */
    public void sendTo(EventLoop target, Initializer initializer) {
        Reactor origin = reactor;
        assign(Reactor.of(target));
        if (target.inEventLoop()) {
            arrive(initializer);
        } else if (reactor.isShuttingDown() || !reactor.submit(() -> arrive(initializer))) {
            // A loop that begins to shut down any later sees the count, and waits for the channel.
            assign(origin);
            Reactor.of(target).submit(() -> {});
            arrive(null);
        }
    }

    private void assign(Reactor target) {
        if (target != reactor) {
            reactor.connections.decrementAndGet();
            reactor = target;
            target.connections.incrementAndGet();
        }
    }

    /** For the loop that it was sent to: serves it there, or with no initializer or in a shutdown only sends what is queued. */
    public void arrive(@Nullable Initializer initializer) {
        boolean late = initializer == null || (server != null && (reactor.isShuttingDown() || server.isStopping()));
        if (late && (output.totalBytes() == 0 || reactor.isEvicting() || (server != null && server.isOutOfTime()))) {
            turnAway(SHUTDOWN);
            return;
        }
        try {
            enter();
            io.attach(loop(), this);
        } catch (IOException | OutOfMemoryError e) {
            HeapRecovery.awaitAfter(e);
            turnAway(CloseReason.of(e instanceof IOException ? Kind.CONNECTION_LOST : Kind.ERROR, e));
            return;
        }
        attached = true;
        readingOff = true;
        guarded(() -> {
            PeerCredentials peer = io.peerCredentials();
            if (peer != null) {
                set(PeerCredentials.ATTRIBUTE, peer);
            }
            BUFFERS.bind(output.tail(), reactor.pool);
            output.startClock(reactor.now());
            pipeline.attach(reactor.pool);
            pipeline.gate().hear(reactor.now());
            settleLater();
            if (initializer != null && !late) {
                start(initializer);
            }
            runAllCommands();
            if (late) {
                closeNow(SHUTDOWN);
            }
            // Its place in a queue for memory stayed behind.
            setGate(ReadGate.Reason.MEMORY, false);
            setGate(ReadGate.Reason.MOVING, false);
        });
    }

    private void enter() {
        if (owner == null) {
            reactor.enter(this);
            owner = reactor.thread;
            if (account != null) {
                account.enter(reactor.ledger);
            }
        }
    }

    /** Closes a channel that is on no loop. */
    public void turnAway(CloseReason why) {
        enter();
        note(why);
        move(Lifecycle.Trigger.ABORT);
        move(Lifecycle.Trigger.DETACH);
        finish();
    }

    /** Gives it new stages. */
    private void start(Initializer initializer) {
        try {
            pipeline.install(pipeline.build(initializer::initialize));
        } catch (Throwable thrown) {
            failNow(thrown);
        }
    }

    /** Ends its admission: it gets the given pipeline on the given loop, to which it moves at the end of the turn. */
    public void handOver(EventLoop worker, Initializer initializer) {
        Runnable leaveAdmission = () -> server = Objects.requireNonNull(server).server();
        if (worker == loop()) {
            leaveAdmission.run();
            start(initializer);
            setGate(ReadGate.Reason.MOVING, false);
        } else {
            departure = () -> {
                leaveAdmission.run();
                sendTo(worker, initializer);
            };
            settleLater();
        }
    }

    private void detach() {
        attached = false;
        if (progressCheck != null) {
            progressCheck.cancel();
        }
        if (io.detach(state == Lifecycle.DETACHING)) {
            onDetached();
        }
    }

    @Override
    public void onDetached() {
        if (state == Lifecycle.DETACHING) {
            finish();
        } else {
            vacate();
            reactor.leave(this);
            Runnable next = Objects.requireNonNull(departure);
            departure = null;
            next.run();
        }
    }

    /** Gives the loop its storage back. */
    private void vacate() {
        pipeline.detach(isClosed());
        output.release();
        if (account != null) {
            reactor.meters.queuedBytes += account.noteQueued(0);
            account.leave();
        }
    }

    private void finish() {
        CommandQueue posted;
        synchronized (output) {
            move(Lifecycle.Trigger.DETACHED);
            posted = commands;
        }
        disconnected = true;
        finished = true;
        retained++;
        CloseRecord record = Objects.requireNonNull(ending);
        try {
            io.close(record.needsReset(output.totalBytes() > 0));
            if (posted != null) {
                posted.seal();
            }
            CloseReason why = record.conclude(output.hasUnsent(), pipeline.heardGoodbye());
            output.clear();
            vacate();
            reactor.connections.decrementAndGet();
            reactor.meters.countClose(why.kind());
            if (!why.isOrderly()) {
                FlightEvents.abnormalClose(this, why.kind().name(), why.message(), why.unsent());
            }
            output.finishReceipts(why);
            pipeline.tellClosed(why);
        } catch (OutOfMemoryError e) {
            // Nobody knows how far it got, so the loop must not go on as if all were well.
            HeapRecovery.awaitAfter(e);
            throw e;
        } finally {
            closeAnnounced = true;
            Attachments seen = attachments;
            if (seen != null) {
                seen.announce(record.reason());
            }
            if (server != null) {
                server.onClosed();
            }
            release();
        }
    }

    /** Work has begun that a shutdown should wait for, even if the connection ends first. {@link #release} follows. */
    public void retain() {
        retained++;
    }

    public void release() {
        if (--retained == 0 && isClosed()) {
            reactor.leave(this);
            if (server != null) {
                server.onReleased();
            }
        }
        chargeWork(0);
    }

    // Upgrading. Any thread may call these while reading is paused.

    <O> Channel<O> upgrade(Layer<?, ?> caller, Initializer.Typed<O> initializer) {
        checkReplaceable(caller);
        ChannelPipeline.Ready<O> ready;
        try {
            ready = pipeline.build(initializer::initialize);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new CompletionException("the initializer failed", e);
        }
        replaceUpperStages(() -> pipeline.install(ready));
        return STAGES.topOf(ready).channel();
    }

    void admit(Layer<?, ?> caller) {
        if (!isBeingAdmitted()) {
            throw new IllegalStateException(this + " is not being admitted; admit() is for ServerBootstrap.admission");
        }
        for (var layer = pipeline.top(); layer != null && !layer.isByteLayer(); layer = layer.lower()) {
            if (layer.channel() instanceof Framing framing) {
                throw new IllegalStateException(framing.whyNotAdmitted());
            }
        }
        checkReplaceable(caller);
        replaceUpperStages(() -> {
            setGate(ReadGate.Reason.MOVING, true);
            Objects.requireNonNull(server).onAdmitted();
        });
    }

    private void checkReplaceable(Layer<?, ?> caller) {
        if (caller.isRetired()) {
            throw new IllegalStateException("this channel has been replaced; use the one that upgrade returned");
        }
        if (isLoop() && writer.isEncoding()) {
            throw new IllegalStateException("a channel cannot be upgraded while a message is being encoded");
        }
        if (!caller.isBetweenMessages()) {
            throw new IllegalStateException(
                    "messages past the current one may already be decoded; call upgrade or admit inside one"
                            + " of the channel's callbacks, or call pauseReading() there first. Offloaded or blocking code needs"
                            + " an Offload that is set to noReadAhead()");
        }
    }

    /** Writes that have been posted still go through the old stages, since they were made before. */
    private void replaceUpperStages(Runnable replacement) {
        pipeline.retireUpperStages();
        perform(() -> {
            if (pipeline.hasUpperStages()) {
                CommandQueue posted = commands;
                if (posted != null) {
                    posted.endFeed();
                }
                writer.flushStages(false);
                pipeline.removeUpperStages();
            }
            replacement.run();
            settleLater();
        });
    }

    // Closing. Any thread may call shutdownOutput, close, abort and fail.

    Lifecycle state() {
        return state;
    }

    /** For the loop. */
    public boolean isClosed() {
        return state == Lifecycle.CLOSED;
    }

    private void move(Lifecycle.Trigger trigger) {
        Lifecycle next = state.after(trigger);
        if (next == state) {
            return;
        }
        writer.refuse();
        output.startClock(reactor.now());
        setGate(ReadGate.Reason.CLOSING, !next.delivers());
        if (next.isLive()) {
            setGate(
                    ReadGate.Reason.OUTPUT_FULL,
                    next == Lifecycle.SHUTTING && pipeline.gate().has(ReadGate.Reason.OUTPUT_FULL));
        }
        settleLater();
        state = next;
        if (next == Lifecycle.LINGERING) {
            progressCheck().set(limits.closeTimeoutNanos(), false);
        }
    }

    private CloseRecord note(CloseReason why) {
        if (ending == null) {
            ending = new CloseRecord(why);
        } else if (!isClosed()) {
            ending.note(why);
        }
        return ending;
    }

    void shutdownOutput() {
        writer.refuse();
        perform(() -> move(Lifecycle.Trigger.SHUT_OUTPUT));
    }

    public void close(@Nullable CloseReason why) {
        closing = true;
        writer.refuse();
        perform(() -> closeNow(why));
    }

    private void closeNow(@Nullable CloseReason why) {
        closing = true;
        CloseRecord record = note(
                why != null
                        ? why
                        : pipeline.hasDeliveredEof() ? PEER_CLOSED : pipeline.isDraining() ? SHUTDOWN : CLOSED);
        if (state == Lifecycle.OPEN && !output.hasUnsent()) {
            record.noteIdle();
        }
        move(Lifecycle.Trigger.CLOSE);
    }

    public void abort(CloseReason why) {
        closing = true;
        writer.refuse();
        if (!isLoop()) {
            commands().post(() -> abort(why));
        } else if (state.isLive()) {
            note(why).noteAborted();
            move(Lifecycle.Trigger.ABORT);
        }
    }

    /** Closes the channel because of an exception that nothing took. */
    public void fail(Throwable thrown) {
        close(explain(thrown));
    }

    /** As {@link #fail}, for the loop, and ahead of whatever other threads have asked for. */
    public void failNow(Throwable thrown) {
        closeNow(explain(thrown));
    }

    /** Closes the channel because of bad input, once the handler has dealt with what came before. */
    public void failInOrder(BadInputException cause) {
        Dispatcher dispatcher = pipeline.dispatcher();
        CloseReason reason = reason();
        if (dispatcher != null) {
            dispatcher.deferClose(cause);
        } else if (reason == null || reason.cause() != cause.reason().cause()) {
            fail(cause);
        }
    }

    /** Logs an exception that ends the connection, and returns the reason that it makes. */
    public CloseReason explain(Throwable thrown) {
        if (isLoop()) {
            HeapRecovery.awaitAfter(thrown);
        }
        var why = thrown instanceof BadInputException bad ? bad.reason() : CloseReason.of(Kind.ERROR, thrown);
        Log.log(why.kind() == Kind.ERROR ? Level.WARNING : Level.DEBUG, "Closing " + this + ": " + why, why.cause());
        return why;
    }

    /** What the engine's own work throws ends this channel, and no other. */
    private void guarded(Runnable work) {
        try {
            work.run();
        } catch (Throwable thrown) {
            abort(explain(thrown));
        }
    }

    /** The connection has failed. What the I/O still yields is delivered, and then it closes. */
    private void lose(IOException cause) {
        if (!state.delivers()
                && state.isLive()
                && Objects.requireNonNull(ending).defersFailure(cause)) {
            if (state == Lifecycle.CLOSING) {
                move(Lifecycle.Trigger.FLUSHED);
            }
            settleLater();
            return;
        }
        boolean news = !disconnected;
        note(CloseReason.of(Kind.CONNECTION_LOST, cause)).noteLost();
        disconnected = true;
        pipeline.failInput(false);
        move(Lifecycle.Trigger.LOSE);
        if (news) {
            post(() -> {
                if (state == Lifecycle.LOST) {
                    pipeline.tellLost();
                }
            });
        }
    }

    @Override
    public void drain() {
        if (attached && state.delivers()) {
            runPostedCommands();
            if (!pipeline.beginDrain()) {
                return;
            }
            if (pipeline.gate().has(ReadGate.Reason.MOVING)) {
                closeNow(SHUTDOWN);
            } else if (state.delivers()) {
                pipeline.fire(ChannelHandler::onDrain);
            }
        }
    }

    @Override
    public void evict(@Nullable Throwable cause) {
        if (cause == null && state == Lifecycle.LINGERING && attached) {
            stopLingering("the grace period of a shutdown");
        } else {
            abort(
                    cause != null
                            ? CloseReason.of(Kind.ERROR, cause)
                            : CloseReason.of(
                                    Kind.ABORTED, "it was still open when the grace period of a shutdown ended"));
        }
    }

    @Override
    protected void abandon() {
        if (!isClosed()) {
            owner = reactor.thread;
            attached = false;
            note(SHUTDOWN);
            move(Lifecycle.Trigger.ABORT);
            state = state == Lifecycle.DONE ? state.after(Lifecycle.Trigger.DETACH) : state;
            finish();
        }
        if (retained > 0) {
            retained = 1;
            release();
        }
    }

    // The end of a turn

    /** A channel that is leaving is settled when it arrives, so it is never in two loops' lists. */
    public void settleLater() {
        if (!isUnsettled() && attached) {
            reactor.settleLater(this);
        }
    }

    @Override
    protected void settle() {
        if (!attached) {
            return;
        }
        try {
            if (writer.recover()) {
                abort(explain(new IllegalStateException("the stack or the heap ran out in the midst of a write")));
            }
            if (state.isLive()) {
                advance();
            }
        } catch (Throwable thrown) {
            abort(explain(thrown));
        }
        if (state == Lifecycle.DONE) {
            attached = false;
            move(Lifecycle.Trigger.DETACH);
            detach();
        } else if (departure != null && state.delivers() && !isUnsettled()) {
            owner = null;
            detach();
        }
    }

    private void advance() {
        runPostedCommands();
        if (!pipeline.gate().isOpen()) {
            deliver(!pipeline.hasUndelivered() || grant(1) > 0, 0);
        }
        flush();
        if (state == Lifecycle.LOST) {
            output.finishReceipts(Objects.requireNonNull(ending).conclude(output.hasUnsent(), false));
        }
        output.completeReceipts();
        if (writer.becomesWritable()) {
            setGate(ReadGate.Reason.OUTPUT_FULL, false);
            if (state == Lifecycle.OPEN) {
                pipeline.fire(ChannelHandler::onWritable);
            }
        }
        Dispatcher dispatcher = pipeline.dispatcher();
        if (dispatcher != null) {
            dispatcher.onSettled();
        }
        if (account != null || output.isBlocked() || output.heldBytes() > 0) {
            recharge();
        }
        if (state == Lifecycle.LOST && isAccepted() && pipeline.gate().has(ReadGate.Reason.MEMORY)) {
            // Requests that nobody can be answered for must not take the memory that others wait for.
            move(Lifecycle.Trigger.ABORT);
        } else if (state != Lifecycle.OPEN && isInputOver(dispatcher)) {
            note(PEER_CLOSED);
            move(Lifecycle.Trigger.INPUT_OVER);
        } else if (awaitsProgress() && !progressCheck().isArmed()) {
            progressCheck().set(Math.clamp(limits.writeTimeoutNanos() / 4, 1, PROGRESS_CHECK_NANOS), false);
        }
        if (readingOff && state.isLive() && pipeline.wantedBytes(budget().isTight()) > 0) {
            readingOff = false;
            io.resumeReading();
        }
    }

    private boolean isInputOver(@Nullable Dispatcher dispatcher) {
        return switch (state) {
            case HALF_CLOSED ->
                pipeline.hasDeliveredEof()
                        && pipeline.gate().isOpen()
                        && (dispatcher == null || !dispatcher.isBehind());
            case LINGERING -> pipeline.hasInputEnded();
            case LOST -> pipeline.hasInputEnded() && (pipeline.gate().isOpen() || !pipeline.hasUndelivered());
            default -> false;
        };
    }

    // Input

    private void setGate(ReadGate.Reason reason, boolean on) {
        if (pipeline.gate().set(reason, on)) {
            settleLater();
        }
    }

    /** Adds a pause, or takes one away. */
    void pause(boolean on) {
        pipeline.gate().pause(on);
        settleLater();
    }

    /** A stage has begun or ceased to need its input in spite of a pause. */
    void reconsiderReading() {
        if (pipeline.gate().isPaused()) {
            pipeline.gate().shut();
            settleLater();
        }
    }

    /** The peer has said in its protocol that it sends no more. */
    public void endInput() {
        pipeline.endInput(true);
        settleLater();
    }

    @Override
    public int onReadable() {
        int wanted = attached && state.isLive() ? pipeline.wantedBytes(budget().isTight()) : 0;
        try {
            wanted = wanted == 0 ? 0 : grant(wanted);
        } catch (OutOfMemoryError e) {
            abort(explain(e));
            wanted = 0;
        }
        readingOff = wanted == 0;
        return wanted;
    }

    /** How much of so many bytes the memory budget lets the pipeline take. After 0, it waits for {@link #onGranted}. */
    private int grant(int wantedBytes) {
        if ((account == null && !budget().isTight()) || !pipeline.takesInput()) {
            return wantedBytes;
        }
        int granted = account().request(wantedBytes, budget().isTight() ? pipeline.spareBytes() : 0);
        if (granted == 0) {
            setGate(ReadGate.Reason.MEMORY, true);
        }
        return granted;
    }

    @Override
    public void onGranted() {
        setGate(ReadGate.Reason.MEMORY, false);
    }

    @Override
    public void onReceived(ByteBuffer memory, int offset, int length) {
        boolean settles = attached && reserveSettling();
        try {
            if (isLoop()) {
                runPostedCommands();
            }
            pipeline.gate().hear(reactor.now());
            // A transport may have read many sockets since it asked.
            boolean granted = !attached || grant(length) > 0;
            output.expectReplies();
            pipeline.receive(memory, offset, length);
            pipeline.gate().beginRead(length);
            deliver(granted, length);
            if (pipeline.gate().endRead() && (state == Lifecycle.OPEN || state == Lifecycle.SHUTTING)) {
                writer.becomeFull();
                setGate(ReadGate.Reason.OUTPUT_FULL, true);
            }
            pipeline.gate().adjustWindow(length, keepsUp(length));
        } catch (Throwable thrown) {
            abort(explain(thrown));
        } finally {
            if (settles) {
                settleNow();
            }
        }
    }

    /** A pause that leaves little of a read behind, as full output does after a large one, is no sign of a flood. */
    private boolean keepsUp(int receivedBytes) {
        return pipeline.gate().isOpen() || !pipeline.hasUndelivered() || pipeline.unreadBytes() <= receivedBytes / 2;
    }

    private void deliver(boolean granted, int receivedBytes) {
        int decodedBefore = account == null ? 0 : pipeline.decodedBytes();
        pipeline.deliver(reactor.now());
        output.releaseUnusedRoom();
        long kept = pipeline.keptBytes();
        if (account != null && granted && (receivedBytes > 0 || pipeline.decodedBytes() != decodedBefore)) {
            account.noteDelivered(output.isBlocked() ? 0 : receivedBytes);
        }
        if (kept > limits.maxUnreadInputBytes()) {
            checkUnread(pipeline.unreadBytes());
        }
        if (kept > MemoryAccount.FREE_BYTES) {
            account();
        }
    }

    /** A stage has made a message so much larger than its input. One read can hold many such, so others get a turn between. */
    public void onInflated(int bytes) {
        if (pipeline.noteInflated(bytes)) {
            pause(true);
            post(() -> pause(false));
        }
    }

    /** For a byte stage that has decoded so much which nothing has consumed. A grant to read does not cover inflating. */
    public boolean mayDecodeMore(int unreadBytes, boolean inflating) {
        if (unreadBytes > Stream.MAX_WINDOW_BYTES
                || (inflating && budget().isTight() && pipeline.keptBytes() > MemoryAccount.FREE_BYTES)) {
            recharge();
            return checkUnread(unreadBytes) && grant(1) > 0;
        }
        return checkUnread(unreadBytes);
    }

    /** Closes the channel, and returns false, if this much unread input is too much. */
    private boolean checkUnread(long unreadBytes) {
        long limit = limits.maxUnreadInputBytes();
        if (unreadBytes > limit && pipeline.takesInput()) {
            var why = CloseReason.of(
                    Kind.LIMIT_EXCEEDED, unreadBytes + " bytes are unread; maxUnreadInputBytes is " + limit);
            if (pipeline.gate().isPaused()) {
                abort(why);
            } else {
                close(why);
            }
        }
        return unreadBytes <= limit;
    }

    @Override
    public void onEndOfInput(@Nullable IOException failure) {
        if (failure != null || disconnected) {
            pipeline.failInput(true);
        } else {
            pipeline.endInput(false);
        }
        if (failure != null) {
            guarded(() -> lose(failure));
        }
        settleLater();
    }

    /** For how long the peer has shown no sign of life. */
    public long peerSilenceNanos() {
        return pipeline.gate().silentNanos(reactor.tick());
    }

    /** For how long the I/O has taken no output. */
    public long ownSilenceNanos() {
        return reactor.tick() - output.activeAtNanos();
    }

    @Override
    public void afterNextPoll(Runnable action) {
        pollThenRun(action, true);
    }

    /** A deadline for the peer has passed: runs the action once that has been polled, and the channel can read. */
    public void afterDeadline(Runnable action) {
        afterNextPoll(() -> {
            if (pipeline.gate().has(ReadGate.Reason.MEMORY) && state.isLive() && isLoop()) {
                reactor.schedule(() -> afterDeadline(action), PROGRESS_CHECK_NANOS);
            } else {
                action.run();
            }
        });
    }

    private void pollThenRun(Runnable action, boolean mayRepeat) {
        Reactor here = reactor;
        long askedNanos = here.tick();
        if (attached) {
            io.poll();
        }
        here.submitAfterTurn(() -> {
            if (mayRepeat && isLoop() && here.tick() - askedNanos > STALE_POLL_NANOS) {
                pollThenRun(action, false);
            } else if (here == reactor) {
                action.run();
            }
        });
    }

    // Output

    private void flush() {
        boolean ended;
        int flushes = 0;
        do {
            ended = writer.flushStages(state.isEndingOutput());
            output.placeReceipts();
            send();
        } while (canEncodeMore() && output.size() == 0 && ++flushes < FLUSHES_PER_TURN);
        if (canEncodeMore() && output.size() == 0) {
            settleLater();
        }
        if (ended && state.isEndingOutput() && output.totalBytes() == 0) {
            move(Lifecycle.Trigger.FLUSHED);
            try {
                // Closing sends the EOF too.
                if (state != Lifecycle.LINGERING || !pipeline.hasInputEnded()) {
                    io.shutdownOutput();
                }
            } catch (IOException e) {
                lose(e);
            }
        }
    }

    private boolean canEncodeMore() {
        return output.heldBytes() > 0
                && state.sends()
                && pipeline.sum(layer -> layer instanceof ByteLayer bytes && bytes.canEncodeMore() ? 1 : 0) > 0;
    }

    /** Offers what is queued to the I/O, without running any callback. */
    public void send() {
        if (attached && state.sends()) {
            sending = true;
            io.send(output);
            sending = false;
        }
    }

    void forward(Buffer input, int most) {
        if (attached && state.sends() && output.heldBytes() == 0) {
            io.forward(output, input, most);
        }
    }

    /** Whether bytes that are sent now would follow all that has been written. */
    boolean takesRawBytes() {
        return attached && state == Lifecycle.OPEN && output.heldBytes() == 0 && !writer.isEncoding();
    }

    ChannelIo io() {
        return io;
    }

    @Override
    public void relay(Buffer input) {
        Bypass bypass = Bypass.of(this);
        if (bypass != null) {
            bypass.forward(input);
        }
    }

    @Override
    public ChannelIo.@Nullable Shortcut shortcut() {
        runPostedCommands();
        Bypass bypass = state.delivers() && pipeline.gate().isOpen() && !pipeline.hasInput() ? Bypass.of(this) : null;
        return bypass != null && bypass.to().output.size() == 0 ? bypass : null;
    }

    /** Input has gone straight to another channel. */
    void onBypassed(Relay relay, int count) {
        pipeline.gate().hear(reactor.now());
        pipeline.gate().adjustWindow(count, true);
        if (account != null) {
            account.noteDelivered(count);
        }
        guarded(() -> pipeline.tellRelayed(relay, count));
        settleLater();
    }

    /** Output is over its high mark. That pauses reading only if an accepted channel's own input caused it. */
    void onOutputFull() {
        if (pipeline.isReading() && isAccepted()) {
            setGate(ReadGate.Reason.OUTPUT_FULL, true);
        }
    }

    /**
     * Whether output that a reply has taken past the high mark counts as full only when the read ends. It does while it is no
     * longer than that read: a pause would save little memory, and the rest would have to be copied out of the receive memory.
     * That ends before anything is sent, so a turn stays short.
     */
    boolean putsOffFullness(long replyBytes) {
        boolean later = replyBytes >= MIN_LONG_REPLY_BYTES && isAccepted() && !output.isFull() && mayFinishRead();
        if (later) {
            pipeline.gate().pauseAfterRead();
        }
        return later;
    }

    private boolean mayFinishRead() {
        long most = Math.min(ChannelWriter.EAGER_BYTES, limits.maxQueuedOutputBytes() / 2);
        return output.totalBytes() <= Math.min(most, pipeline.gate().largeReadBytes())
                && !output.isBlocked()
                && !budget().isTight();
    }

    @Override
    public void onSent(int count, boolean blocked) {
        boolean byPeer = output.sent(count, blocked, reactor.now());
        if (byPeer) {
            pipeline.gate().hear(reactor.now());
        }
        if (account != null && (byPeer || account.holdsForStreams())) {
            account.noteTaken(count);
        }
        output.noteLeft(writer.bytesInMemory());
        if (!sending
                && (output.isFull()
                        || output.hasReceipts()
                        || state != Lifecycle.OPEN
                        || output.totalBytes() > 0
                        || account != null)) {
            settleLater();
        }
    }

    @Override
    public void onSendFailed(IOException cause) {
        if (cause instanceof FileSystemException) {
            writer.breakOff(cause);
        } else {
            guarded(() -> lose(cause));
        }
    }

    @Override
    public void onSendable() {
        settleLater();
    }

    /** Whether it waits for something that has a deadline: the peer taking output, or a handler taking lost input. */
    private boolean awaitsProgress() {
        return state == Lifecycle.LOST
                || state.isEndingOutput()
                || (state == Lifecycle.OPEN && (output.isBlocked() || output.isFull()));
    }

    private Alarm progressCheck() {
        progressCheck = progressCheck != null ? progressCheck : new Alarm(this, this::checkProgress);
        return progressCheck;
    }

    /** Enforces {@code writeTimeout} and {@code closeTimeout}. The poll that comes before it has retried blocked output. */
    private void checkProgress() {
        boolean stalled = awaitsProgress() && reactor.now() - output.activeAtNanos() >= limits.writeTimeoutNanos();
        if (state == Lifecycle.LINGERING) {
            switch (Objects.requireNonNull(ending).checkLinger(io.undeliveredBytes(), reactor.now(), limits)) {
                case GO_ON ->
                    progressCheck()
                            .set(
                                    Math.clamp(
                                            limits.closeTimeoutNanos() / 4,
                                            MILLISECONDS.toNanos(10),
                                            PROGRESS_CHECK_NANOS),
                                    false);
                case OVER -> stopLingering("closeTimeout (" + Duration.ofNanos(limits.closeTimeoutNanos()) + ")");
                case STALLED -> {
                    stalled = true;
                    output.noteLoss();
                }
            }
        }
        if (stalled) {
            abort(CloseReason.of(
                    Kind.TIMED_OUT,
                    "the peer took no bytes for writeTimeout (" + Duration.ofNanos(limits.writeTimeoutNanos()) + ")"));
        }
        settleLater();
    }

    private void stopLingering(String within) {
        Objects.requireNonNull(ending).noteNoEof(within, io.undeliveredBytes(), io.confirmsDelivery());
        move(Lifecycle.Trigger.INPUT_OVER);
    }

    // Memory

    ArrayPool pool() {
        return reactor.pool;
    }

    private MemoryAccount account() {
        if (account == null) {
            account = new MemoryAccount(
                    reactor.ledger,
                    this,
                    server instanceof Parent parent ? parent.carrier().account() : null);
        }
        return account;
    }

    @Override
    public long waitedForMemoryNanos() {
        return account == null ? 0 : account.waitedNanos();
    }

    /** Changes the charge for what handlers hold, which stays until they let go, also after the connection has closed. */
    public void chargeWork(long bytes) {
        if (bytes != 0) {
            account().addWork(bytes);
            settleLater();
        }
        if (account != null && isClosed() && !reactor.isEvicting()) {
            account.updateClosed();
        }
    }

    /** Brings the account up to date. If the budget is far overdrawn, that may abort this channel or others. */
    void recharge() {
        if (!attached || !state.isLive()) {
            return;
        }
        MemoryBudget budget = budget();
        long shared = output.share(budget) + pipeline.sum(layer -> layer.share(budget));
        long own = output.ownBytes() + pipeline.sum(StageLayer::ownBytes);
        long input = pipeline.keptBytes();
        if (account == null && shared == 0 && own + input <= MemoryAccount.FREE_BYTES) {
            return;
        }
        // One message, however large, leaves half the budget to the other channels.
        long excused = Math.max(0, Math.min(own, output.largestMessageBytes()) - budget.eighths(4));
        boolean peersTurn = output.isBlocked()
                || (output.isFull() && output.heldBytes() > 0)
                || (input > MemoryAccount.FREE_BYTES && !pipeline.gate().isPaused());
        reactor.meters.queuedBytes += account().noteQueued(output.totalBytes());
        account().update(input, own - excused, shared, output.isBlocked() ? writer.backlogBytes() : 0, peersTurn);
        if (pipeline.gate().hasAnyReason()) {
            account().giveWay();
        } else if (pipeline.gate().isPaused()) {
            account().notePaused();
        }
    }

    @Override
    public void abortForMemory(String why) {
        abort(CloseReason.of(Kind.LIMIT_EXCEEDED, why));
    }

    // Streams

    @Override
    public long writeTimeoutNanos() {
        return limits.writeTimeoutNanos();
    }

    @Override
    public void holdForStreams(long ownBytes, long sharedBytes) {
        account().holdForStreams(ownBytes, sharedBytes);
        recharge();
    }

    @Override
    public void endMessage() {
        if (account != null) {
            account.giveWay();
        }
    }

    @Override
    public Connection openChild(ChannelIo stream, Initializer initializer) {
        var child = new ChannelCore(stream, limits, new Parent(this), loop());
        Attachments inherited = attachments;
        if (inherited != null) {
            inherited.copyTo(child.attachments());
        }
        child.account();
        child.arrive(initializer);
        if (pipeline.isDraining()) {
            child.post(child::drain);
        }
        return child;
    }
}
