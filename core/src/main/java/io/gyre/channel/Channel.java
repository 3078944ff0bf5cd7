package io.gyre.channel;

import io.gyre.loop.EventLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection as one layer of its pipeline sees it: a place to write messages of type {@code O}.
 *
 * <p>Every method may be called from any thread. Calls take effect in order: if one happens-before another, also on
 * another thread, it goes first. No method runs a handler's callback or completes a pending future before it returns.
 */
public interface Channel<O> {
    /**
     * Queues a message, to be sent before the loop next sleeps. The message must not be changed afterwards; a
     * {@code Buffer} is consumed at once. If it cannot be encoded, the channel closes after sending what came before.
     *
     * @return false, with the message dropped, if the channel is closed, its output is shut, or it has been upgraded
     */
    boolean write(O message);

    /**
     * As {@link #write}, and tells when the kernel has taken the whole message. The future fails with
     * {@link ChannelClosedException} if it never will. If the message cannot be encoded, it fails with the encoder's
     * exception and the channel stays open.
     */
    CompletableFuture<@Nullable Void> send(O message);

    /** Completes when the kernel has taken everything written so far, or fails with {@link ChannelClosedException}. */
    CompletableFuture<@Nullable Void> drained();

    /**
     * Whether there is room for more output. After this has been false on an open channel, the handler gets
     * {@code onWritable} when there is room again. Writes are accepted regardless, up to the hard limits.
     */
    boolean isWritable();

    /** Whether the channel has neither begun to close nor been found to be lost. */
    boolean isOpen();

    /** Delivers no more messages and no EOF until {@link #resumeReading}. Pauses do not nest. */
    void pauseReading();

    /** Undoes this channel's {@link #pauseReading}. Other reasons for a pause, such as full output, still hold. */
    void resumeReading();

    /**
     * Replaces the handler and all stages above the topmost {@link ByteStage} (or the socket) with a new chain, which
     * gets {@code onOpen} and then the bytes that follow the current message. Earlier writes use the old chain. The old
     * handler gets no more callbacks, and this channel can still close but not write.
     *
     * <p>Nothing past the current message may have been decoded. So call it from one of this channel's callbacks, or,
     * if a callback has called {@link #pauseReading}, later from any thread; the upgrade ends that pause. The
     * initializer runs on the calling thread. From another thread than the loop's, later writes race with the new
     * handler; make its first ones in its {@code onOpen}.
     *
     * @return the new handler's channel
     * @throws IllegalStateException if later messages may have been decoded, or this channel was already replaced
     */
    <O2> Channel<O2> upgrade(Initializer.Typed<O2> initializer);

    /** As {@link #upgrade}, for an initializer whose message type is not known here. */
    @SuppressWarnings("unchecked") // the channel that would have the wrong type is dropped
    default void upgradeTo(Initializer initializer) {
        var _ = upgrade(pipeline -> (ChannelPipeline.Ready<Object>) initializer.initialize(pipeline));
    }

    /**
     * Ends admission (see {@link ServerBootstrap#admission}): an {@link #upgrade} to the server's pipeline, under the
     * same rules, that also moves the connection to a worker loop. If it ends on the way, this
     * channel's handler still gets {@code onClose}.
     *
     * @throws IllegalStateException as for an upgrade, or if the connection is not being admitted
     */
    void admit();

    /** Sends what was written and then EOF, and goes on reading. The channel closes after the peer's EOF. */
    void shutdownOutput();

    /**
     * Discards input from now on, sends what was written for as long as the peer makes progress, sends EOF, and waits
     * for the peer's EOF until {@code closeTimeout}.
     */
    void close();

    /** As {@link #close()}, with the reason that {@code onClose} will see. */
    void close(CloseReason reason);

    /** Drops unsent output and resets the connection. */
    default void abort() {
        abort(CloseReason.of(CloseReason.Kind.ABORTED, "abort() was called"));
    }

    /** As {@link #abort()}, with the reason that {@code onClose} will see. */
    void abort(CloseReason reason);

    /** What all layers of this pipeline share. */
    Connection connection();

    /** The connection's loop, for tasks and timers that share its handler's state. */
    default EventLoop loop() {
        return connection().loop();
    }
}
