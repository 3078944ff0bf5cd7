package io.gyre.internal.pipeline;

import static io.gyre.internal.pipeline.StageAccess.STAGES;

import io.gyre.buffer.Buffer;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.channel.Stage;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.GuardedFuture;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A level of a pipeline, seen from above: it passes {@code I} up to its next handler, and takes {@code O}. Every method
 * of {@link Channel} is the core's, told which layer was called. The fields belong to the loop.
 */
public abstract sealed class Layer<I, O> implements Channel<O> permits IoLayer, StageLayer {
    @SuppressWarnings("NullAway.Init") // set when the layer joins a pipeline
    private ChannelCore core;

    @SuppressWarnings("NullAway.Init") // set when the pipeline is complete
    private ChannelHandler<I, O> next;

    /** How many layers are below it. */
    private byte depth;

    private boolean paused;

    /** Whether that pause began inside a callback, and so between two known messages. */
    private boolean pausedInCallback;

    /** Set by whichever thread upgrades the channel; from then on it takes no writes. */
    private boolean retired;

    /** The layer of a channel that Gyre made. */
    @SuppressWarnings("unchecked") // a stage's layer takes what the stage does
    public static <O> Layer<?, O> of(Channel<O> channel) {
        return switch (channel) {
            case Layer<?, O> layer -> layer;
            case Stage<?, ?, ?, O> stage -> STAGES.layerOf(stage);
            default -> throw new IllegalArgumentException("Gyre did not make a " + channel.getClass());
        };
    }

    /** Passes a message down. */
    public abstract void accept(O message) throws Exception;

    /** What the handler above gets as its channel. */
    public abstract Channel<O> channel();

    /** The buffer that a byte layer's writers can encode into, to save a copy. Null for any other layer. */
    public @Nullable Buffer sink() {
        return null;
    }

    /** Its {@link #sink} has been written to. */
    public void onSunk() throws Exception {}

    /** Whether it gives bytes to the layer above, and so outlives an upgrade. */
    public final boolean isByteLayer() {
        return sink() != null;
    }

    public final ChannelCore core() {
        return Objects.requireNonNull(core, "this stage has not been added to a pipeline");
    }

    public final boolean isPlaced() {
        return core != null;
    }

    public final boolean isRetired() {
        return retired;
    }

    /** The handler above, also while it must be given nothing. */
    public final ChannelHandler<I, O> next() {
        return next;
    }

    public final void setNext(ChannelHandler<I, O> handler) {
        next = handler;
    }

    /** Whether the handler above may be given input now. */
    public final boolean mayPassUp() {
        return core.pipeline().gate().passes(depth);
    }

    /** Whether it may work on its own input now. In a pause, a stage that needs that may, and those below it. */
    public final boolean mayDecode() {
        return core.pipeline().gate().passes(depth - 1);
    }

    /** Whether it is being given input only because it needs that in a pause. */
    public final boolean isReadingDespitePause() {
        return core.pipeline().gate().endsAt(depth);
    }

    final void place(ChannelCore owner, int level) {
        core = owner;
        depth = (byte) Checks.inRange("the number of stages", level, 0, Byte.MAX_VALUE);
    }

    final int depth() {
        return depth;
    }

    final void retire() {
        retired = true;
    }

    final boolean isPaused() {
        return paused;
    }

    final void setPaused(boolean on) {
        if (on && retired) {
            return;
        }
        pausedInCallback = on && (pausedInCallback || core.pipeline().isInCallback());
        if (paused != on) {
            paused = on;
            core.pause(on);
        }
    }

    final @Nullable Dispatcher dispatcher() {
        return channel() instanceof Dispatcher dispatcher ? dispatcher : null;
    }

    /** Whether nothing past the current message has been decoded, and will not be until the caller says so. */
    final boolean isBetweenMessages() {
        Dispatcher dispatcher = dispatcher();
        return dispatcher != null
                ? dispatcher.isBetweenMessages()
                : (core.isLoop() && core.pipeline().isInCallback()) || pausedInCallback;
    }

    @Override
    public final boolean write(O message) {
        return core().writer().write(this, message, null);
    }

    @Override
    public final CompletableFuture<@Nullable Void> send(O message) {
        var receipt = new GuardedFuture<@Nullable Void>();
        core().writer().write(this, message, receipt);
        return receipt;
    }

    @Override
    public final CompletableFuture<@Nullable Void> drained() {
        return core().writer().drained();
    }

    @Override
    public final boolean isWritable() {
        return !retired && core().writer().isWritable();
    }

    @Override
    public final boolean isOpen() {
        return core().isOpen();
    }

    @Override
    public final void pauseReading() {
        pause(true);
    }

    @Override
    public final void resumeReading() {
        pause(false);
    }

    private void pause(boolean on) {
        Dispatcher dispatcher = dispatcher();
        if (dispatcher == null || !dispatcher.takesPause(on)) {
            core().perform(() -> setPaused(on));
        }
    }

    @Override
    public final <O2> Channel<O2> upgrade(Initializer.Typed<O2> initializer) {
        return core().upgrade(this, initializer);
    }

    @Override
    public final void admit() {
        core().admit(this);
    }

    @Override
    public final void shutdownOutput() {
        core().shutdownOutput();
    }

    @Override
    public final void close() {
        core().close(null);
    }

    @Override
    public final void close(CloseReason reason) {
        core().close(Objects.requireNonNull(reason, "reason"));
    }

    @Override
    public final void abort(CloseReason reason) {
        core().abort(Objects.requireNonNull(reason, "reason"));
    }

    @Override
    public final Connection connection() {
        return core();
    }

    @Override
    public final String toString() {
        return core == null ? "a stage outside any pipeline" : core.toString();
    }
}
