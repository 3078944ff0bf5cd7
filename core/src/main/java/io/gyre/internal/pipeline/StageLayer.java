package io.gyre.internal.pipeline;

import static io.gyre.internal.pipeline.StageAccess.STAGES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.BadInputException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.Stage;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.stream.SegmentQueue;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A stage's place in a pipeline, and what the engine keeps for it. It belongs to the loop. */
public sealed class StageLayer<I, O, I2, O2> extends Layer<I2, O2> permits ByteLayer {
    private final Stage<I, O, I2, O2> stage;

    @SuppressWarnings("NullAway.Init") // set when the stage joins a pipeline
    private Layer<I, O> below;

    private @Nullable Extras<I2, O2> extras;

    /** Whether an upgrade has taken it out of the pipeline. */
    private boolean removed;

    private boolean outputEnded;

    /** What most stages never have. */
    private static final class Extras<I, O> {
        @Nullable
        Parking<I, O> parking;

        @Nullable
        Alarm alarm;

        @Nullable
        OffloadLimiter limiter;

        int heldBytes;
    }

    public StageLayer(Stage<I, O, I2, O2> stage) {
        this.stage = stage;
    }

    public final void placeOn(Layer<I, O> layer) {
        if (isPlaced()) {
            throw new IllegalStateException("this " + stage.getClass().getName()
                    + " is already in a pipeline; make a new one inside the initializer for each connection");
        }
        place(layer.core(), layer.depth() + 1);
        below = layer;
    }

    @Override
    public final void accept(O2 message) throws Exception {
        STAGES.onWrite(stage, below.channel(), message);
    }

    @Override
    public final Stage<I, O, I2, O2> channel() {
        return stage;
    }

    public final Layer<I, O> below() {
        return below;
    }

    /** The nearest layer below that does anything with what is written. */
    @SuppressWarnings("unchecked") // a transparent stage writes what it is given
    public final Layer<?, O> target() {
        return below instanceof StageLayer<?, ?, I, O> lower && lower.stage instanceof Transparent
                ? (Layer<?, O>) lower.target()
                : below;
    }

    /** The stage below, or null at the bottom. */
    public final @Nullable StageLayer<?, ?, ?, ?> lower() {
        return below instanceof StageLayer<?, ?, ?, ?> lower ? lower : null;
    }

    public final boolean isRemoved() {
        return removed;
    }

    /** The handler above, or while reading is paused one that keeps its messages. */
    public final ChannelHandler<I2, O2> nextOrParking() {
        if (!core().isLoop() || core().writer().isEncoding()) {
            throw new IllegalStateException("a stage may call the next handler only on its loop, and not from onWrite,"
                    + " onFlush or onOutputEnd; set an alarm instead");
        }
        core().runPostedCommands();
        if (mayPassUp() && !removed) {
            return next();
        }
        Extras<I2, O2> own = extras();
        own.parking = own.parking != null ? own.parking : new Parking<>(this);
        return own.parking;
    }

    /** Gives an exception to the stage's {@code onError}, and closes the channel if nothing takes it. */
    public final void raise(Throwable thrown) {
        try {
            if (thrown instanceof Exception cause && !removed) {
                stage.onError(below.channel(), cause);
                if (cause instanceof BadInputException bad) {
                    core().failInOrder(bad);
                }
            } else {
                core().fail(thrown);
            }
        } catch (Throwable untaken) {
            core().fail(untaken);
        }
    }

    /** Sets the alarm. If it {@code excusesWaits}, the time that the channel waits for memory is added. */
    public final void setAlarm(Duration delay, boolean excusesWaits) {
        core().checkLoop();
        Extras<I2, O2> own = extras();
        if (!removed && !core().isClosed()) {
            own.alarm = own.alarm != null ? own.alarm : new Alarm(core(), this::ring);
            own.alarm.set(NANOSECONDS.convert(delay), excusesWaits);
        }
    }

    public final void cancelAlarm() {
        if (extras != null && extras.alarm != null) {
            extras.alarm.cancel();
        }
    }

    public final OffloadLimiter limiter() {
        Extras<I2, O2> own = extras();
        own.limiter = own.limiter != null ? own.limiter : new OffloadLimiter(core());
        return own.limiter;
    }

    public final int heldBytes() {
        return extras == null ? 0 : extras.heldBytes;
    }

    public final void hold(int bytes) {
        int before = heldBytes();
        if (bytes != before) {
            extras().heldBytes = bytes;
            core().writer().onHeld(bytes - before, !isByteLayer() && (before == 0 || bytes == 0));
        }
    }

    /** How much output it has passed down in all, if it can tell. */
    long passedBytes() {
        return 0;
    }

    /** How much it must pass down before all that it has been given has gone. */
    long waitingBytes() {
        return heldBytes();
    }

    /** The queue in which its output waits, if it has one. */
    @Nullable
    SegmentQueue queue() {
        return null;
    }

    /** Charges the budget for the values that its output shares with other channels, and returns their size. */
    final long share(MemoryBudget budget) {
        SegmentQueue queue = queue();
        return queue == null ? 0 : queue.share(budget);
    }

    /** The memory that its output takes, apart from shared values. */
    final long ownBytes() {
        SegmentQueue queue = queue();
        return queue == null ? heldBytes() : queue.ownBytes();
    }

    /** The memory that its input takes, and its output outside any {@link #queue}. */
    long keptBytes() {
        return STAGES.keptBytes(stage) + (extras == null || extras.parking == null ? 0 : extras.parking.bytes());
    }

    /** Whether input waits in it that the handler could still be given. */
    boolean hasUndelivered() {
        return extras != null && extras.parking != null && !extras.parking.isEmpty();
    }

    /** Whether it holds output that it cannot end yet. */
    boolean isUnfinished() {
        return false;
    }

    /** The channel has come to a loop, or the stage to the channel. */
    void attach() {
        below.setNext(stage);
        if (extras != null && extras.alarm != null) {
            extras.alarm.resume();
        }
    }

    /** The channel leaves its loop, to move or for good. */
    void detach() {
        if (extras != null && extras.alarm != null) {
            extras.alarm.suspend();
        }
        if (extras != null && core().isClosed()) {
            extras.parking = null;
        }
    }

    final void call(StageAccess.Hook hook) throws Exception {
        STAGES.call(stage, hook, below.channel());
    }

    /** Flushes, and ends its output if {@code ending} and it can. Returns whether all of that has been passed down. */
    final boolean flush(boolean ending) throws Exception {
        call(StageAccess.Hook.FLUSH);
        if (ending && !outputEnded && !isUnfinished()) {
            outputEnded = true;
            call(StageAccess.Hook.OUTPUT_END);
            if (heldBytes() > 0) {
                call(StageAccess.Hook.FLUSH);
            }
        }
        return outputEnded && heldBytes() == 0;
    }

    /** Delivers what it held while reading was paused. */
    final void resume() throws Exception {
        if (extras != null && extras.parking != null) {
            extras.parking.replay();
        }
        if (mayDecode()) {
            call(StageAccess.Hook.RESUME);
        }
    }

    /** An upgrade takes it out. That fails the channel if it has input or output that would be lost. */
    final void remove() {
        removed = true;
        retire();
        cancelAlarm();
        setPaused(false);
        if (heldBytes() > 0) {
            hold(0);
            core().writer().noteLoss();
            core().failNow(new IllegalStateException(
                    "the channel was upgraded, but " + stage.getClass().getName() + " still held output"));
        }
        if (hasUndelivered() || STAGES.hasPartialMessage(stage)) {
            core().failNow(decodedPastUpgrade());
        }
        if (stage instanceof Dispatcher dispatcher) {
            dispatcher.onRemoved();
        }
    }

    final IllegalStateException decodedPastUpgrade() {
        return new IllegalStateException("the channel was upgraded, but "
                + stage.getClass().getName() + " had already decoded input past the current message");
    }

    private void ring() {
        core().pipeline().fire((_, _) -> call(StageAccess.Hook.ALARM));
        core().settleLater();
    }

    private Extras<I2, O2> extras() {
        extras = extras != null ? extras : new Extras<>();
        return extras;
    }
}
