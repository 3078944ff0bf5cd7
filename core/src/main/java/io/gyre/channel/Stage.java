package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.internal.Bridge;
import io.gyre.internal.pipeline.ByteLayer;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.Layer;
import io.gyre.internal.pipeline.StageAccess;
import io.gyre.internal.pipeline.StageLayer;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A step in a pipeline: a handler of {@code I} to the layer below, to which it writes {@code O}, and a channel of
 * {@code O2} to the layer above, to which it passes {@code I2}. A stage serves one connection.
 *
 * <p>Pass a message up with {@code next().onRead(this, message)}, and down with {@code channel.write(message)}. By
 * default every other event is passed up. All callbacks run on the channel's loop, and the protected methods may be
 * called only there.
 */
public abstract class Stage<I, O, I2, O2> implements Channel<O2>, ChannelHandler<I, O> {
    static {
        Bridge.offer(StageAccess.class, new Access());
    }

    final StageLayer<I, O, I2, O2> layer;

    /** Makes a stage. Any thread may call it. */
    @SuppressWarnings({"this-escape", "unchecked"}) // the layer only keeps it, and has its types
    protected Stage() {
        layer = this instanceof ByteStage bytes
                ? (StageLayer<I, O, I2, O2>) new ByteLayer(bytes)
                : new StageLayer<>(this);
    }

    /** The layer above has written a message. If this throws, see {@link Channel#write} and {@link Channel#send}. */
    protected abstract void onWrite(Channel<O> channel, O2 message) throws Exception;

    /** Output is about to be sent: write what was held back to be batched. */
    protected void onFlush(Channel<O> channel) throws Exception {}

    /** The layers above will write no more, because of a close or a shutdown of output: write any last words. */
    protected void onOutputEnd(Channel<O> channel) throws Exception {}

    /** The time given to {@link #setAlarm} has passed. */
    protected void onAlarm(Channel<O> channel) throws Exception {}

    /** The connection has failed, but input that came before is still to be delivered. Close to do without that. */
    protected void onConnectionLost(Channel<O> channel) throws Exception {}

    /**
     * How much memory it keeps for input that it has not passed up: capacity and not length, decoded and not wire size.
     * That is charged to {@code maxBufferedBytes}. It is asked after each read.
     */
    protected long keptBytes() {
        return 0;
    }

    /** Whether the peer's EOF has come, also if it waits behind input that has not been delivered. */
    protected final boolean hasPeerFinished() {
        return onLoop().pipeline().hasInputEnded();
    }

    /** Whether half of {@code maxBufferedBytes} is in use, so that it should read ahead as little as it can. */
    protected final boolean isMemoryShort() {
        return layer.isPlaced() && layer.core().budget().isTight();
    }

    /** How much of {@link #keptBytes} is room for more of the message. When memory is short, that room is filled first. */
    protected long spareBytes() {
        return 0;
    }

    /**
     * Whether it must be given input although reading is paused or the channel is closing, to find credits or pings
     * there. What it passes up then waits, or in a close is dropped. By default it must while it holds output.
     */
    protected boolean needsInput() {
        return layer.heldBytes() > 0;
    }

    /** An upgrade has taken this stage out of the pipeline. It comes in place of {@code onClose}. */
    protected void onRemove() throws Exception {}

    /**
     * The handler above. While reading is paused, the messages and the EOF given to it wait until reading resumes, so
     * ask for it anew for each one.
     *
     * @throws IllegalStateException off the loop, or inside a write, where a callback would be nested in another
     */
    protected final ChannelHandler<I2, O2> next() {
        return layer.nextOrParking();
    }

    /**
     * Has {@link #onAlarm} called once after a delay, in place of any earlier alarm. It ends with the stage. The peer is
     * polled first, so bytes that came while the process stood still have been read.
     */
    protected final void setAlarm(Duration delay) {
        layer.setAlarm(delay, false);
    }

    /** As {@link #setAlarm}, for something that the peer must send: time in which memory is too short to read is added. */
    protected final void setDeadline(Duration delay) {
        layer.setAlarm(delay, true);
    }

    /** Cancels the alarm, if one is set. */
    protected final void cancelAlarm() {
        layer.cancelAlarm();
    }

    /** The peer has said in its protocol that it sends no more. Nothing more is read, and EOF follows what has been. */
    protected final void endInput() {
        onLoop().endInput();
    }

    /** Why the channel is closing, or null if it is not. */
    protected final @Nullable CloseReason closeReason() {
        return onLoop().reason();
    }

    /** Says how much output this stage holds back. It counts as queued, and a close waits until it is written. */
    protected final void holdOutput(int bytes) {
        onLoop();
        layer.hold(bytes);
    }

    /** Says that the message which it is about to pass up takes so much more memory than it did on the wire. */
    protected final void countInflated(int bytes) {
        if (layer.isPlaced()) {
            onLoop().onInflated(bytes);
        }
    }

    /**
     * Charges {@code maxBufferedBytes} for memory that waits for this side and not for the peer, such as a request that is
     * being answered. A negative number releases it. That must follow, also if the channel has closed.
     */
    protected final void chargeWork(long bytes) {
        onLoop().chargeWork(bytes);
    }

    /**
     * Runs code on an executor, under the server's {@code maxRunningHandlers}. Until it has returned, {@code bytes} are
     * charged and a shutdown waits. The future completes on the loop; with a {@link RejectedExecutionException} if the code
     * is refused. Cancelling it keeps code that has not begun from running.
     */
    protected final <T extends @Nullable Object> CompletableFuture<T> offload(
            Executor executor, long bytes, Callable<? extends T> code) {
        chargeWork(bytes);
        return layer.limiter().call(executor, code, () -> chargeWork(-bytes));
    }

    /**
     * For how long the peer has shown no sign of life: sent no bytes, and taken none of a backlog. Time in which this
     * side had paused reading does not count.
     */
    protected final Duration peerSilence() {
        return Duration.ofNanos(onLoop().peerSilenceNanos());
    }

    /** For how long the kernel has taken no output. */
    protected final Duration ownSilence() {
        return Duration.ofNanos(onLoop().ownSilenceNanos());
    }

    @Override
    public void onOpen(Channel<O> channel) throws Exception {
        layer.next().onOpen(this);
    }

    @Override
    public void onWritable(Channel<O> channel) throws Exception {
        layer.next().onWritable(this);
    }

    @Override
    public void onEvent(Channel<O> channel, Event event) throws Exception {
        layer.next().onEvent(this, event);
    }

    @Override
    public void onEof(Channel<O> channel) throws Exception {
        next().onEof(this);
    }

    @Override
    public void onDrain(Channel<O> channel) throws Exception {
        layer.next().onDrain(this);
    }

    @Override
    public void onError(Channel<O> channel, Exception cause) throws Exception {
        layer.next().onError(this, cause);
        if (cause instanceof BadInputException bad && !(layer.next() instanceof Stage)) {
            layer.core().failInOrder(bad);
        }
    }

    /** The connection has ended. Every stage and then the handler is told, so there is nothing to pass on. */
    @Override
    public void onClose(Channel<O> channel, CloseReason reason) throws Exception {}

    @Override
    public final boolean write(O2 message) {
        return layer.core().writer().write(layer, message, null);
    }

    @Override
    public final CompletableFuture<@Nullable Void> send(O2 message) {
        return layer.send(message);
    }

    @Override
    public final CompletableFuture<@Nullable Void> drained() {
        return layer.drained();
    }

    @Override
    public final boolean isWritable() {
        return layer.isWritable();
    }

    @Override
    public final boolean isOpen() {
        return layer.isOpen();
    }

    @Override
    public final void pauseReading() {
        layer.pauseReading();
    }

    @Override
    public final void resumeReading() {
        layer.resumeReading();
    }

    @Override
    public final <O3> Channel<O3> upgrade(Initializer.Typed<O3> initializer) {
        return layer.upgrade(initializer);
    }

    @Override
    public final void admit() {
        layer.admit();
    }

    @Override
    public final void shutdownOutput() {
        layer.shutdownOutput();
    }

    @Override
    public final void close() {
        layer.close();
    }

    @Override
    public final void close(CloseReason reason) {
        layer.close(reason);
    }

    @Override
    public final void abort(CloseReason reason) {
        layer.abort(reason);
    }

    @Override
    public final Connection connection() {
        return layer.connection();
    }

    @Override
    public String toString() {
        return layer.toString();
    }

    /** A decoder has thrown, after which the channel closes whatever the handler does. */
    final void raiseFatal(Throwable thrown) {
        layer.raise(
                thrown instanceof Exception cause && !(cause instanceof BadInputException)
                        ? BadInputException.decoderFailed(cause)
                        : thrown);
    }

    /** Reading has resumed, and what was parked has been delivered: passes up whatever else needs no new input. */
    void onResume() {}

    /** Whether an upgrade now would cut a message that it is reading. */
    boolean hasPartialMessage() {
        return false;
    }

    private ChannelCore onLoop() {
        layer.core().checkLoop();
        return layer.core();
    }

    private static final class Access implements StageAccess {
        @Override
        public <I, O, I2, O2> StageLayer<I, O, I2, O2> layerOf(Stage<I, O, I2, O2> stage) {
            return stage.layer;
        }

        @Override
        public <O, O2> void onWrite(Stage<?, O, ?, O2> stage, Channel<O> below, O2 message) throws Exception {
            stage.onWrite(below, message);
        }

        @Override
        public <O> void call(Stage<?, O, ?, ?> stage, Hook hook, Channel<O> below) throws Exception {
            switch (hook) {
                case FLUSH -> stage.onFlush(below);
                case OUTPUT_END -> stage.onOutputEnd(below);
                case ALARM -> stage.onAlarm(below);
                case LOST -> stage.onConnectionLost(below);
                case RESUME -> stage.onResume();
                case REMOVE -> stage.onRemove();
            }
        }

        @Override
        public boolean hasPartialMessage(Stage<?, ?, ?, ?> stage) {
            return stage.hasPartialMessage();
        }

        @Override
        public long keptBytes(Stage<?, ?, ?, ?> stage) {
            return stage.keptBytes() + (stage instanceof Codec<?, ?> codec ? codec.collectedBytes() : 0);
        }

        @Override
        public long spareBytes(Stage<?, ?, ?, ?> stage) {
            return stage.spareBytes();
        }

        @Override
        public boolean needsInput(Stage<?, ?, ?, ?> stage) {
            return stage.needsInput();
        }

        @Override
        public void encode(ByteStage stage, Buffer in, Buffer out) throws Exception {
            stage.encode(in, out);
        }

        @Override
        public ChannelPipeline<Buffer, Payload> pipelineOn(Layer<Buffer, Payload> base) {
            return new ChannelPipeline<>(base);
        }

        @Override
        public <O> StageLayer<?, ?, ?, O> topOf(ChannelPipeline.Ready<O> ready) {
            return ready.top;
        }

        @Override
        public <I, O> ChannelPipeline.Ready<O> end(ChannelPipeline<I, O> pipeline, Stage<I, O, I, O> dispatcher) {
            return pipeline.end(dispatcher);
        }
    }
}
