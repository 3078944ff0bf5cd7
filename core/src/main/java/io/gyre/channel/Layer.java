package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.memory.ArrayPool;
import io.gyre.reactor.GuardedFuture;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A level of a pipeline, seen from above: it passes {@code I} up to {@code next} and takes {@code O}. Every method of
 * {@link Channel} is the connection's, told which layer was called. The fields belong to the connection's loop.
 */
abstract sealed class Layer<I, O> implements Channel<O> permits Chain, Stage {
    @SuppressWarnings("NullAway.Init") // set when the layer joins a pipeline
    Link link;

    /** The link's, one step nearer for the sake of {@link #write}. */
    @SuppressWarnings("NullAway.Init")
    Outbound outbound;

    @SuppressWarnings("NullAway.Init") // set when the pipeline is complete
    ChannelHandler<I, O> next;

    /** Whether whoever is above has paused reading. Each layer's pause is its own, so no resume can undo another's. */
    boolean paused;

    /** Whether that pause began inside a callback, and so between two known messages. */
    boolean pausedInCallback;

    /** Set by whichever thread upgrades the channel; from then on it takes no writes. */
    boolean retired;

    /** Passes a message down. */
    abstract void accept(O message) throws Exception;

    /** Whether this layer gives bytes to the one above, and so outlives an upgrade. */
    boolean isByteLayer() {
        return false;
    }

    /** How many of the bytes that a byte layer passed up have been consumed, modulo 2^32. */
    int consumedBytes() {
        return 0;
    }

    /** Whether nothing past the current message has been decoded, and will not be until the caller says so. */
    boolean isBetweenMessages() {
        return (link.isLoop() && link.chain.isInCallback()) || pausedInCallback;
    }

    void pause(boolean on) {
        link.perform(() -> link.inbound.pause(this, on));
    }

    /** Another thread than the loop's is about to write. */
    void beforePost(O message) {}

    /** Where to encode bytes for this layer: a byte layer's own output, to save a copy. {@link #commit} follows. */
    Buffer sink() {
        return new Buffer();
    }

    /** A byte layer's output has been written to, and now has the given size. */
    void onSunk(int size) throws Exception {}

    /** A large message has been written to a byte layer. Returns whether it waits there, and not at the socket. */
    boolean noteMessage(long bytes) {
        return false;
    }

    static void commit(Layer<Buffer, Payload> layer, Buffer sink) throws Exception {
        if (layer.isByteLayer()) {
            layer.onSunk(ArrayPool.size(sink));
        } else {
            layer.accept(sink);
        }
    }

    @Override
    public final boolean write(O message) {
        return placed(outbound).write(this, message, null);
    }

    @Override
    public final CompletableFuture<@Nullable Void> send(O message) {
        var receipt = new GuardedFuture<@Nullable Void>();
        placed(outbound).write(this, message, receipt);
        return receipt;
    }

    @Override
    public final CompletableFuture<@Nullable Void> drained() {
        var receipt = new GuardedFuture<@Nullable Void>();
        if (!link.perform(() -> link.outbound.expect(receipt))) {
            link.outbound.settleAfterClose(receipt);
        }
        return receipt;
    }

    @Override
    public final boolean isWritable() {
        return !retired && link.outbound.isWritable();
    }

    @Override
    public final boolean isOpen() {
        return link.isOpen() && !link.isLost();
    }

    @Override
    public final void pauseReading() {
        pause(true);
    }

    @Override
    public final void resumeReading() {
        pause(false);
    }

    @Override
    public final <O2> Channel<O2> upgrade(Initializer.Typed<O2> initializer) {
        return link.chain.upgrade(this, initializer);
    }

    @Override
    public final void admit() {
        link.chain.admit(this);
    }

    @Override
    public final void shutdownOutput() {
        link.outbound.refusesWrites = true;
        link.perform(link.outbound::end);
    }

    @Override
    public final void close() {
        link.close(null);
    }

    @Override
    public final void close(CloseReason reason) {
        link.close(Objects.requireNonNull(reason, "reason"));
    }

    @Override
    public final void abort(CloseReason reason) {
        link.abort(Objects.requireNonNull(reason, "reason"));
    }

    @Override
    public final Connection connection() {
        return placed(link);
    }

    private static <T> T placed(T part) {
        return Objects.requireNonNull(part, "this stage has not been added to a pipeline");
    }

    @Override
    public String toString() {
        return link == null ? "a stage outside any pipeline" : link.toString();
    }
}
