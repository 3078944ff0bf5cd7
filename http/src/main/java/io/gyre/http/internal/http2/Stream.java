package io.gyre.http.internal.http2;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.Body;
import org.jspecify.annotations.Nullable;

/**
 * One stream: its state, and its share of both directions' flow control. A subclass gives it a meaning. It belongs to its
 * session's loop.
 */
public abstract class Stream {
    /** What {@link #checkDeadlines} returns if there is none. */
    public static final long NEVER = Long.MAX_VALUE;

    /** What {@link #unreadBytes} returns if the peer should not send for now. */
    protected static final long UNWANTED = Integer.MAX_VALUE;

    protected final Session<?> session;

    /** A client's is 0 until its head is written. */
    int id;

    StreamState state = StreamState.OPEN;

    /** The table's. */
    @Nullable
    Stream nextInBucket;

    // Outflow's. A window is the initial one and the balance, so a change of settings touches no stream.
    int sendBalance;

    Outflow.@Nullable Backlog backlog;

    /** How much of its backlog was never written. */
    long droppedBytes;

    // Inflow's.
    int receiveBalance;
    int windowGrowth;
    long creditedNanos;

    /** How much data the peer has announced and not sent, or {@link Body#UNKNOWN}. */
    private long expectedBytes = Body.UNKNOWN;

    protected Stream(Session<?> session) {
        this.session = session;
    }

    /** Whether it is past the final head, so that a header block is its trailers. */
    protected boolean hasHead() {
        return true;
    }

    /** For a stream without its final head: a head has come. {@link #onEnd} follows if it ends the stream. */
    protected void onHead(FieldSection fields, boolean endsStream) {}

    /** {@code last} says that {@link #onEnd} or {@link #onClosed} follows at once. */
    protected abstract void onData(Bytes bytes, boolean last);

    /** The peer has sent all. */
    protected abstract void onEnd(Headers trailers);

    /** What waited for credit or for room has been written. */
    protected abstract void onWritable();

    /** Its last frame has been written. This may come from inside the call that asked for it. */
    protected abstract void onSent();

    /** The last event: with null after both sides' ends, and otherwise with why it was cut short. */
    protected abstract void onClosed(@Nullable Throwable failure);

    /** How much of what has come still takes up its window; or {@link #UNWANTED}. */
    protected abstract long unreadBytes();

    /** Whether it could go on if the peer sent more. */
    protected abstract boolean awaitsInput();

    /** Acts on any deadline that has passed by the session's clock, and returns the time to the next. */
    protected long checkDeadlines(long nowNanos) {
        return NEVER;
    }

    /** Whether it is gathering a message, which takes memory until the rest has come. */
    protected boolean isCollecting() {
        return false;
    }

    /** Whether the peer may leave it without credit for as long as it likes, unless memory is short. */
    protected boolean mayStall() {
        return false;
    }

    /** For a stream that is collecting: whether it must wait its turn, so that some message can finish. */
    protected final boolean mustWaitToCollect() {
        return session.isCrowded() && session.collector() != this;
    }

    /** The memory of output that its source has made ready, behind what waits for the peer. */
    protected long upcomingBytes() {
        return 0;
    }

    protected final int id() {
        return id;
    }

    protected final boolean isSending() {
        return state.sends() && (backlog == null || backlog.trailers == null);
    }

    protected final boolean isReceiving() {
        return state.receives();
    }

    protected final boolean isClosed() {
        return state == StreamState.CLOSED;
    }

    /** Whether more data would not have to wait behind any. */
    public final boolean isWritable() {
        return backlog == null && state.sends();
    }

    /** Whether the peer has credit for it. */
    protected final boolean isWindowOpen() {
        return session.inflow.windowOf(this) > 0;
    }

    /** From now on the peer must send exactly so much data, unless that is {@link Body#UNKNOWN}. */
    protected final void expect(long bytes) {
        expectedBytes = bytes;
    }

    protected final void sendHead(Frame head, boolean endsStream) {
        session.send(head);
        session.noise.reward(1);
        if (endsStream) {
            session.onLocalEnd(this);
        }
    }

    /** Sends data, or has it wait for its turn. */
    protected final void send(Payload data, boolean endsStream) {
        if (isSending()) {
            session.outflow.send(this, data, endsStream);
        }
    }

    /** Ends its output, behind any data that waits. */
    protected final void finish(Headers trailers) {
        if (isSending()) {
            session.outflow.finish(this, trailers);
        }
    }

    /** Gives the peer more credit, if {@link #unreadBytes} now allows that. */
    protected final void credit() {
        if (state.receives() && id != 0) {
            session.inflow.credit(this);
        }
    }

    /** Closes it, and tells the peer. {@link #onClosed} comes from inside. */
    protected final void reset(ErrorCode code, @Nullable Throwable failure) {
        if (!isClosed()) {
            session.sendReset(id, code);
            session.remove(this, failure);
        }
    }

    final void receive(FieldSection fields, boolean endsStream) {
        checkReceiving();
        if (!hasHead()) {
            onHead(fields, endsStream);
            if (endsStream && state.receives()) {
                receiveEnd(Headers.NONE);
            }
        } else if (!endsStream) {
            throw ProtocolError.malformed(id, "trailers do not end their stream");
        } else if (fields.isTooLarge()) {
            throw new ProtocolError(id, ErrorCode.ENHANCE_YOUR_CALM, "the trailers are longer than maxHeadBytes");
        } else {
            receiveEnd(fields.toTrailers());
        }
    }

    final void receive(Frame.Data data) {
        checkReceiving();
        int size = data.bytes().size();
        session.inflow.debit(this, size + data.paddingBytes());
        if (!hasHead()) {
            throw ProtocolError.malformed(id, "data comes before the head");
        }
        if (expectedBytes != Body.UNKNOWN) {
            if (size > expectedBytes) {
                throw ProtocolError.malformed(id, "the body is longer than its head says");
            }
            expectedBytes -= size;
        }
        if (size > 0) {
            onData(data.bytes(), data.endsStream());
        }
        if (data.endsStream() && state.receives()) {
            receiveEnd(Headers.NONE);
        } else {
            credit();
        }
    }

    private void receiveEnd(Headers trailers) {
        if (expectedBytes > 0) {
            throw ProtocolError.malformed(id, "the body is shorter than its head says");
        }
        state = state.afterReceivingEnd();
        boolean closes = isClosed();
        if (closes) {
            session.forget(this);
        }
        onEnd(trailers);
        if (closes) {
            onClosed(null);
        }
    }

    private void checkReceiving() {
        if (!state.receives()) {
            throw new ProtocolError(id, ErrorCode.STREAM_CLOSED, "a frame follows the end of its stream");
        }
    }
}
