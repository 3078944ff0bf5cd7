package io.gyre.http.internal.http2;

import java.util.ArrayList;
import java.util.List;

/**
 * Gives the peer its credit. The connection's comes back as data arrives, so a stream that nobody reads stalls no other; a
 * stream's comes back as it is read. A window doubles when half of it is used within one round trip. While memory is short,
 * streams begin with next to none, and only those that are being read get more. It belongs to the session's loop.
 */
final class Inflow {
    static final int STREAM_BYTES = 128 * 1024;
    /** The connection's window grows this far with use alone. What it promises must be read, to reach any stream's data. */
    private static final int BUSY_CONNECTION_BYTES = 1024 * 1024;

    static final int SHORT_INITIAL_BYTES = 2048;
    private static final int SHORT_STREAM_BYTES = 32 * 1024;
    private static final int MAX_GROWTH_BYTES = 32 * 1024 * 1024;
    private static final long MIN_SHORTAGE_NANOS = 1_000_000_000;

    private final Session<?> session;
    private int initialWindow = STREAM_BYTES;
    private long shrunkNanos;
    private int connectionGoal = Frames.DEFAULT_WINDOW_BYTES;
    private int connectionUsed;
    private long creditedNanos;

    /** What all streams' windows have grown by. */
    private int growthBytes;

    /** From our first SETTINGS to their acknowledgement. Until that has come, it is when they were sent. */
    private long roundTripNanos;

    private boolean measured;

    /** Whether a stream may be going without credit, only because memory is short. */
    private boolean withholds;

    Inflow(Session<?> session) {
        this.session = session;
    }

    /** Sends the first SETTINGS. */
    void open(List<Frame.Setting> others) {
        roundTripNanos = session.loop().nanoTime();
        shrunkNanos = session.clock();
        initialWindow = session.isShort() ? SHORT_INITIAL_BYTES : STREAM_BYTES;
        List<Frame.Setting> settings = new ArrayList<>(others);
        settings.add(new Frame.Setting(Frames.INITIAL_WINDOW_SIZE, initialWindow));
        session.send(new Frame.Settings(settings, false));
    }

    void onSettingsAck() {
        roundTripNanos = measured ? roundTripNanos : session.loop().nanoTime() - roundTripNanos;
        measured = true;
    }

    /** As the peer sees it, once it has our frames. */
    int windowOf(Stream stream) {
        return initialWindow + stream.receiveBalance;
    }

    /** Data has come, for whatever stream. Half the window is never outstanding, so the peer cannot pass it. */
    void debit(int bytes) {
        connectionUsed += bytes;
        if (connectionUsed >= connectionGoal / 2) {
            long now = session.clock();
            long most = isLimiting(creditedNanos, now)
                    ? maxGrowthBytes()
                    : Math.min(BUSY_CONNECTION_BYTES, maxGrowthBytes() / 4);
            int growth = session.isShort()
                    ? Math.max(Frames.DEFAULT_WINDOW_BYTES - connectionGoal, -connectionUsed)
                    : Math.clamp(most - connectionGoal, 0, 3 * connectionGoal);
            connectionGoal += growth;
            if (connectionUsed + growth > 0) {
                session.send(new Frame.WindowUpdate(0, connectionUsed + growth));
            }
            connectionUsed = 0;
            creditedNanos = now;
        }
    }

    /** A smaller initial window is not enforced, since the peer may not have seen it yet. */
    void debit(Stream stream, int bytes) {
        if (bytes > 0 && bytes > STREAM_BYTES + stream.receiveBalance) {
            throw new ProtocolError(stream.id, ErrorCode.FLOW_CONTROL_ERROR, "the peer has sent more than its window");
        }
        stream.receiveBalance -= bytes;
    }

    void credit(Stream stream) {
        int goal = session.isShort() ? shortWindow() : STREAM_BYTES + stream.windowGrowth;
        if (windowOf(stream) > goal / 2) {
            return;
        }
        long unread = stream.unreadBytes();
        long more = goal - unread - windowOf(stream);
        if (unread == Stream.UNWANTED) {
            withholds = true;
            // Nothing tells it when other connections have freed their memory.
            session.lookWithin(Session.RETRY_NANOS);
        }
        if (unread > goal / 2 || more < goal / 2) {
            return;
        }
        long now = session.clock();
        // A reader that is behind needs no larger window.
        if (isLimiting(stream.creditedNanos, now) && unread <= STREAM_BYTES) {
            int growth = Math.min(goal, maxGrowthBytes() - growthBytes);
            stream.windowGrowth += growth;
            growthBytes += growth;
            more += growth;
        }
        stream.creditedNanos = now;
        stream.receiveBalance += (int) more;
        session.send(new Frame.WindowUpdate(stream.id, (int) more));
    }

    /** Many streams that each hold little can still hold too much, so the less is left, the less they get. */
    private int shortWindow() {
        if (session.isOverdrawn()) {
            return SHORT_INITIAL_BYTES;
        }
        return session.isExhausted() ? SHORT_STREAM_BYTES / 4 : SHORT_STREAM_BYTES;
    }

    /** Gives any credit that was withheld and no longer need be. */
    void reconsider() {
        if (withholds) {
            withholds = false;
            session.streams.snapshot().forEach(Stream::credit);
        }
    }

    void onClosed(Stream stream) {
        growthBytes -= stream.windowGrowth;
    }

    /** Whether memory is short, or was a moment ago. */
    boolean wasShortLately() {
        return session.isShort() || initialWindow == SHORT_INITIAL_BYTES;
    }

    /** Tells the peer if memory has become short, or has ceased to be. */
    void adjust() {
        boolean shrinks = session.isShort();
        if (shrinks == (initialWindow == SHORT_INITIAL_BYTES)
                || (!shrinks && session.clock() - shrunkNanos < MIN_SHORTAGE_NANOS)) {
            return;
        }
        shrunkNanos = session.clock();
        initialWindow = shrinks ? SHORT_INITIAL_BYTES : STREAM_BYTES;
        session.send(new Frame.Settings(List.of(new Frame.Setting(Frames.INITIAL_WINDOW_SIZE, initialWindow)), false));
        session.streams.snapshot().forEach(Stream::credit);
    }

    private boolean isLimiting(long lastCreditNanos, long nowNanos) {
        return measured && nowNanos - lastCreditNanos <= roundTripNanos + roundTripNanos / 4 && !session.isShort();
    }

    private int maxGrowthBytes() {
        return (int) Math.min(MAX_GROWTH_BYTES, session.carrier.budget().eighths(1));
    }
}
