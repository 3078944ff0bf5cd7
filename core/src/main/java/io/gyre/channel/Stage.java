package io.gyre.channel;

import io.gyre.loop.Timer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A step in a pipeline: a handler of {@code I} to the layer below, to which it writes {@code O}, and a channel of
 * {@code O2} to the layer above, to which it passes {@code I2}. A stage serves one connection.
 *
 * <p>Pass a message up with {@code next().onRead(this, message)}, and down with {@code channel.write(message)}. By
 * default every other event is passed up. All callbacks run on the channel's loop, and the protected methods may be
 * called only there.
 */
@SuppressWarnings("exports") // the superclass is the part that a stage shares with the socket
public abstract non-sealed class Stage<I, O, I2, O2> extends Layer<I2, O2> implements ChannelHandler<I, O> {
    @SuppressWarnings("NullAway.Init") // set when the stage joins a pipeline
    Layer<I, O> below;

    /** Whether an upgrade has taken this stage out of the pipeline. */
    boolean removed;

    boolean outputEnded;

    @Nullable
    Parking<I2, O2> parking;

    @Nullable
    Timer alarm;

    int heldBytes;

    /** Makes a stage. Any thread may call it. */
    protected Stage() {}

    /** The layer above has written a message. If this throws, see {@link Channel#write} and {@link Channel#send}. */
    protected abstract void onWrite(Channel<O> channel, O2 message) throws Exception;

    /** Output is about to be sent: write what was held back to be batched. */
    protected void onFlush(Channel<O> channel) throws Exception {}

    /** The layers above will write no more, because of a close or a shutdown of output: write any last words. */
    protected void onOutputEnd(Channel<O> channel) throws Exception {}

    /** The time given to {@link #setAlarm} has passed. */
    protected void onAlarm(Channel<O> channel) throws Exception {}

    /** An upgrade has taken this stage out of the pipeline. It comes in place of {@code onClose}. */
    protected void onRemove() throws Exception {}

    /**
     * The handler above. While reading is paused, the messages and the EOF given to it wait until reading resumes, so
     * ask for it anew for each one.
     *
     * @throws IllegalStateException off the loop, or inside a write, where a callback would be nested in another
     */
    protected final ChannelHandler<I2, O2> next() {
        if (!link.isLoop() || link.outbound.isWriting()) {
            throw new IllegalStateException("a stage may call the next handler only on its loop, and not from onWrite,"
                    + " onFlush or onOutputEnd; set an alarm instead");
        }
        link.takePosted();
        return link.inbound.halted || removed ? parking() : next;
    }

    /** Has {@link #onAlarm} called once after a delay, in place of any earlier alarm. It ends with the stage. */
    protected final void setAlarm(Duration delay) {
        link.checkLoop();
        if (!removed && !link.isClosed() && (alarm == null || !alarm.reset(delay))) {
            alarm = link.loop().schedule(this::ring, delay);
        }
    }

    /** Cancels the alarm, if one is set. */
    protected final void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel();
            alarm = null;
        }
    }

    /** The peer has said in its protocol that it sends no more. Nothing more is read, and EOF follows what has been. */
    protected final void endInput() {
        link.checkLoop();
        link.inbound.endEarly();
        link.settleLater();
    }

    /** Why the channel is closing, or null if it is not. */
    protected final @Nullable CloseReason closeReason() {
        link.checkLoop();
        return link.reason();
    }

    /** Says how much output this stage holds back. It counts as queued, and a close waits until it is written. */
    protected final void holdOutput(int bytes) {
        link.checkLoop();
        link.outbound.hold(bytes - heldBytes);
        if (!link.outbound.isWriting()) {
            link.settleLater();
        }
        heldBytes = bytes;
    }

    /**
     * For how long the peer has shown no sign of life: sent no bytes, and taken none of a backlog. Time in which this
     * side had paused reading does not count.
     */
    protected final Duration peerSilence() {
        link.checkLoop();
        link.outbound.retry();
        return Duration.ofNanos(link.inbound.silentNanos(link.reactor.tick()));
    }

    /** For how long the kernel has taken no output. */
    protected final Duration ownSilence() {
        link.checkLoop();
        link.outbound.retry();
        return Duration.ofNanos(link.reactor.tick() - link.outbound.activeAtNanos);
    }

    @Override
    public void onOpen(Channel<O> channel) throws Exception {
        next.onOpen(this);
    }

    @Override
    public void onWritable(Channel<O> channel) throws Exception {
        next.onWritable(this);
    }

    @Override
    public void onEvent(Channel<O> channel, Event event) throws Exception {
        next.onEvent(this, event);
    }

    @Override
    public void onEof(Channel<O> channel) throws Exception {
        next().onEof(this);
    }

    @Override
    public void onDrain(Channel<O> channel) throws Exception {
        next.onDrain(this);
    }

    @Override
    public void onError(Channel<O> channel, Exception cause) throws Exception {
        next.onError(this, cause);
        if (cause instanceof BadInputException bad && !(next instanceof Stage)) {
            link.chain.failInOrder(bad);
        }
    }

    /** The connection has ended. Every stage and then the handler is told, so there is nothing to pass on. */
    @Override
    public void onClose(Channel<O> channel, CloseReason reason) throws Exception {}

    @Override
    void accept(O2 message) throws Exception {
        onWrite(below, message);
    }

    final void placeOn(Layer<I, O> layer) {
        if (link != null) {
            throw new IllegalStateException("this " + getClass().getName()
                    + " is already in a pipeline; make a new one inside the initializer for each connection");
        }
        link = layer.link;
        outbound = layer.outbound;
        below = layer;
    }

    /** Joins the stage to the one below, when its chain is installed. */
    final void wire() {
        below.next = this;
    }

    /** Gives an exception to this stage's {@code onError}, and closes the channel if nothing takes it. */
    final void raise(Throwable thrown) {
        try {
            if (thrown instanceof Exception cause && !removed) {
                onError(below, cause);
                if (cause instanceof BadInputException bad) {
                    link.chain.failInOrder(bad);
                }
            } else {
                link.fail(thrown);
            }
        } catch (Throwable untaken) {
            link.fail(untaken);
        }
    }

    /** As {@link #raise} for a decoder's exception, after which the channel closes whatever the handler does. */
    final void raiseFatal(Throwable thrown) {
        if (thrown instanceof Exception cause && !(cause instanceof BadInputException)) {
            raise(BadInputException.decoderFailed(cause));
        } else {
            raise(thrown);
        }
    }

    /** Reading has resumed, and what was parked has been delivered: pass up whatever else needs no new input. */
    void onResume() throws Exception {}

    /** For the topmost stage: the connection has been settled. Unlike {@link #onFlush}, it comes whatever the state. */
    void onTurnEnd() {}

    /** For the topmost stage: takes it on itself to close for bad input, once what came before has been answered. */
    boolean putsOff(BadInputException cause) {
        return false;
    }

    /** Whether it holds output that it would pass down if less were queued below. */
    boolean isUnfinished() {
        return false;
    }

    /** Whether another flush would pass some of that down now. */
    boolean canGoOn() {
        return false;
    }

    /** The end of the output that it has been given so far, for {@link #hasPassed}. */
    long outputMark() {
        return 0;
    }

    /** Whether all output up to a mark has been passed down. */
    boolean hasPassed(long mark) {
        return heldBytes == 0;
    }

    /** The memory that its held output takes. */
    long heldMemoryBytes() {
        return heldBytes;
    }

    /** How much of that is its largest message. */
    long excusedBytes() {
        return 0;
    }

    /** The memory that input takes while it waits in this stage. */
    long unreadBytes() {
        return 0;
    }

    /** Whether input waits in this stage that the handler could still be given. */
    boolean hasUndelivered() {
        return parking != null && !parking.isEmpty();
    }

    /** The connection has come to a loop, or this stage to the connection. */
    void onAttach() {}

    /** The connection leaves its loop, to move or for good: give up whatever belongs to that loop. */
    void onDetach() {}

    private void ring() {
        link.chain.fire((_, _) -> onAlarm(below));
        if (heldBytes > 0) {
            link.settleLater();
        }
    }

    private Parking<I2, O2> parking() {
        if (parking == null) {
            parking = new Parking<>(this);
        }
        return parking;
    }
}
