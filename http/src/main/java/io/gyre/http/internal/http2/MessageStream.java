package io.gyre.http.internal.http2;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodySender;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Futures;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A stream that carries a request and its response: it collects or streams the body that comes, and sends the other. */
abstract class MessageStream extends Stream implements BodySender.Sink {

    /** What a channel on a stream takes, which no limit on connections covers. */
    private static final int CHANNEL_BYTES = 8 * 1024;

    private @Nullable Collector collected;
    private @Nullable BodyPipe incoming;
    private @Nullable BodySender sender;
    private long unreadCharge;

    /** What the reader of a streamed body keeps of it, until it has all. */
    private int gatheredCharge;

    private long sentBytes;
    private long heardNanos;
    private boolean awaitsReader;
    private boolean readerGone;

    /** Whether its bodies are a channel's bytes, which has its own deadlines. */
    private boolean tunnel;

    MessageStream(Session<?> session) {
        super(session);
    }

    /** The reader of the incoming body has cancelled it. */
    abstract void onReaderGone();

    /** The reader of the incoming body has asked for its first piece. */
    void onFirstRead() {}

    /** The code for an outgoing body that breaks off. */
    abstract ErrorCode breakOffCode();

    // The incoming body

    final void collect(int maxBytes) {
        collected = new Collector(maxBytes);
        heardNanos = session.clock();
    }

    final BodyPipe stream(long length) {
        var pipe = new BodyPipe(
                length,
                () -> session.post(() -> {
                    onFirstRead();
                    credit();
                }));
        pipe.onCancel(() -> session.post(() -> {
            readerGone = true;
            onRead();
            onReaderGone();
        }));
        incoming = pipe;
        heardNanos = session.clock();
        return pipe;
    }

    /** Whether anybody is reading the incoming body, or may yet. */
    final boolean hasReader() {
        return incoming != null && !readerGone && (tunnel || incoming.hasBegun());
    }

    @Override
    protected final boolean isCollecting() {
        return collected != null || gatheredCharge > 0;
    }

    /** Whether nobody gets the incoming body until it is whole. */
    final boolean collectsWhole() {
        return collected != null;
    }

    final boolean isTunnel() {
        return tunnel;
    }

    /** @throws HttpException with 413 if a collected body becomes too long */
    final void take(Bytes bytes) {
        heardNanos = session.clock();
        if (collected != null) {
            int before = collected.capacity();
            collected.add(bytes);
            session.keep((long) collected.capacity() - before);
        } else if (incoming != null && !readerGone) {
            var _ = incoming.write(bytes, Integer.MAX_VALUE);
            recharge();
        }
    }

    /** Ends the incoming body, and returns it if it was collected. */
    final Body.@Nullable Whole endIncoming(Headers trailers) {
        if (incoming != null) {
            incoming.finish(trailers);
        }
        Collector whole = stopCollecting();
        return whole == null ? null : new Body.Whole(whole.bytes(), trailers);
    }

    /** No more of the incoming body will be taken. What is queued can still be read. */
    final void failIncoming(Throwable cause) {
        stopCollecting();
        if (incoming != null) {
            incoming.fail(cause);
        }
    }

    private @Nullable Collector stopCollecting() {
        chargeGathered(0);
        Collector whole = collected;
        if (whole != null) {
            collected = null;
            session.onCollected(whole.capacity());
        }
        return whole;
    }

    private void chargeGathered(int bytes) {
        int before = gatheredCharge;
        gatheredCharge = bytes;
        if (bytes > 0) {
            session.keep((long) bytes - before);
        } else if (before > 0) {
            session.onCollected(before);
        }
    }

    private void recharge() {
        chargeGathered(incoming != null && isReceiving() && !readerGone ? incoming.gatheredBytes() : 0);
        long unread = incoming == null || isClosed() ? 0 : incoming.queuedBytes();
        session.charge(unread - unreadCharge);
        unreadCharge = unread;
        if (unread > 0 && !awaitsReader && incoming != null) {
            awaitsReader = true;
            incoming.caughtUp()
                    .whenComplete((_, _) -> session.post(() -> {
                        awaitsReader = false;
                        onRead();
                    }));
        }
    }

    private void onRead() {
        // After its end or a failure, a body tells of no more reads.
        awaitsReader |= !isReceiving() || (incoming != null && incoming.hasFailed());
        recharge();
        credit();
    }

    @Override
    protected final long unreadBytes() {
        if (isCollecting()) {
            return mustWaitToCollect() ? UNWANTED : 0;
        }
        if (incoming == null || readerGone) {
            return 0;
        }
        return session.isShort() && !incoming.hasBegun() ? UNWANTED : incoming.queuedBytes();
    }

    @Override
    protected boolean awaitsInput() {
        return isReceiving() && (incoming == null || (incoming.hasBegun() && incoming.queuedBytes() == 0));
    }

    /** For how long the peer could have sent more of the body, and has not. */
    final long silentNanos(long nowNanos) {
        if (tunnel || !isWindowOpen() || !(awaitsInput() || collected != null)) {
            heardNanos = nowNanos;
        }
        return Math.min(nowNanos - heardNanos, nowNanos - creditedNanos);
    }

    final void restartSilence() {
        heardNanos = session.clock();
    }

    // The outgoing body

    final void sendBody(Body body) {
        switch (body.forWire()) {
            case Body.Whole whole -> {
                sentBytes = whole.length();
                send(whole.bytes(), true);
            }
            case Body.File file -> {
                sentBytes = file.length();
                send(file.region(), true);
            }
            case Body.Streamed(BodyPipe source) -> {
                sender = new BodySender(this, source, session.connection(), () -> session.post(this::onWritable));
                onWritable();
            }
        }
    }

    @Override
    protected final void onWritable() {
        try {
            if (sender != null && sender.send()) {
                sender = null;
            }
        } catch (RuntimeException e) {
            reset(breakOffCode(), Futures.causeOf(e));
        }
    }

    @Override
    public final void write(Bytes piece) {
        sentBytes += piece.size();
        send(piece, false);
    }

    @Override
    public final void end(Headers trailers) {
        finish(trailers);
    }

    @Override
    protected final long upcomingBytes() {
        return sender == null ? 0 : sender.upcomingBytes();
    }

    /** Whether the source of the outgoing body has more to give. */
    final boolean isProducing() {
        return sender != null && !tunnel;
    }

    /** How much of the outgoing body has been written. */
    final long writtenBytes() {
        return sentBytes - droppedBytes;
    }

    /** Lets go of both bodies, when the stream has closed. */
    final void release(@Nullable Throwable failure) {
        if (sender != null) {
            sender.cancel();
            sender = null;
        }
        if (incoming != null || collected != null) {
            failIncoming(failure != null ? failure : new IOException("the stream was closed before its body had come"));
            recharge();
        }
    }

    // A channel on the stream

    /** Its bodies will be a channel's bytes. Returns the outgoing one, which {@link #openChannel} needs. */
    final BodyPipe beginTunnel() {
        tunnel = true;
        return new BodyPipe(Body.UNKNOWN, null);
    }

    final Connection openChannel(BodyPipe in, BodyPipe out, Initializer pipeline) {
        var io = new StreamIo(
                session.connection(),
                in,
                out,
                () -> session.post(() -> reset(ErrorCode.CANCEL, new IOException("its channel was aborted"))));
        session.charge(CHANNEL_BYTES);
        Connection child = session.carrier.openChild(io, pipeline);
        child.closed().thenRun(() -> session.charge(-CHANNEL_BYTES));
        sendBody(new Body.Streamed(out));
        return child;
    }
}
