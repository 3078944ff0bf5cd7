package io.gyre.http.internal.http2;

import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Stage;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.spi.stream.Carrier;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * What both ends of a connection do: pass frames to their streams, answer settings and pings, and keep the deadlines. It
 * belongs to the loop. Events change the state, and {@link #advance} does what follows from it.
 *
 * @param <O> what is written to it
 */
public abstract class Session<O> extends Stage<Frame, Frame, Void, O> {
    static final System.Logger LOGGER = System.getLogger("io.gyre");

    /** How soon to look again at what waits for memory, or is being slowed. */
    static final long RETRY_NANOS = 100_000_000;

    /** Deadlines that are closer together than this share a look at the streams. */
    private static final long MIN_LOOK_NANOS = 10_000_000;

    /** Past this much in a connection's unfinished messages, only the oldest gets credit. */
    private static final int MAX_COLLECTING_BYTES = 8 * 1024 * 1024;

    /** So much may be sent past the high-water mark, so that several large messages share a system call. */
    private static final int BURST_BYTES = 256 * 1024;

    /** What any frame but DATA counts for in that. */
    private static final int OTHER_FRAME_BYTES = 4096;

    private static final Frame SETTINGS_ACK = new Frame.Settings(List.of(), true);

    final StreamTable streams = new StreamTable();
    final Outflow outflow = new Outflow(this);
    final Inflow inflow = new Inflow(this);
    final NoiseBudget noise = new NoiseBudget();
    private final FrameCodec codec;
    private final Duration headTimeout;

    /** No deadline of a stream's is shorter. */
    private final long shortestNanos;

    final Carrier carrier;

    /** Whether it has sent its settings, which must be its first frame. */
    boolean greeted;

    /** The highest stream that has been opened. */
    int lastStream;

    /** The highest that this side has reset. Frames for streams up to it may have been on their way. */
    private int lastReset;

    private long keptBytes;
    private long burstBytes;
    private @Nullable Stream collector;
    private long alarmNanos;
    private boolean alarmSet;
    private int watchedHead = -1;
    private long headBeganNanos;

    /** Whether {@link #advance} is sure to come without another task. */
    private boolean willAdvance;

    private boolean advancePosted;

    /** Whether it has stopped reading, because memory is used up and its streams have enough to go on with. */
    private boolean parked;

    private boolean saidLastWord;

    /**
     * Makes one end.
     *
     * @param headTimeout how long the peer's preface, or a header block, may take
     * @param shortest the least of the streams' timeouts
     */
    @SuppressWarnings("this-escape") // its parts only keep the reference
    protected Session(Connection connection, FrameCodec codec, Duration headTimeout, Duration shortest) {
        this.codec = codec;
        this.headTimeout = headTimeout;
        carrier = Carrier.of(connection);
        shortestNanos = Math.min(shortest.toNanos(), carrier.writeTimeoutNanos());
    }

    /** Sends what this side begins with, by way of {@link Inflow#open}. */
    abstract void greet();

    /** A header block has come for a stream with an odd number above {@link #lastStream}; null if that is spoilt. */
    abstract void onNewStream(int id, Frame.@Nullable Block block);

    abstract void onGoAway(Frame.GoAway frame);

    /** The last of the peer's streams that may have been acted on. */
    abstract int lastProcessed();

    /** Does what the subclass has waiting. */
    protected abstract void proceed();

    /** As {@link Stream#checkDeadlines}, for the connection. */
    protected abstract long checkDeadlines(long nowNanos);

    void onSettings(List<Frame.Setting> settings) {}

    protected void onPing() {}

    void onPingAck(long data) {}

    /** The peer has cut a stream short, by a reset or by an error. */
    void onCutShort(Stream stream) {}

    void onStreamClosed(Stream stream) {}

    /** The error for a header block on a stream that both sides have closed. */
    ProtocolError reopened(int id) {
        return new ProtocolError(0, ErrorCode.STREAM_CLOSED, "a header block comes on the closed stream " + id);
    }

    @Override
    public void onOpen(Channel<Frame> channel) throws Exception {
        greeted = true;
        noise.start(clock());
        greet();
        lookWithin(shortestNanos);
        super.onOpen(channel);
    }

    @Override
    public final void onRead(Channel<Frame> channel, Frame frame) {
        if (saidLastWord && !isOpen()) {
            return;
        }
        willAdvance = true;
        try {
            try {
                dispatch(frame);
            } catch (ProtocolError error) {
                failStream(error);
            }
        } catch (ProtocolError error) {
            fail(error);
        }
        if (frame instanceof Frame.Block head && !head.endsStream()) {
            // Its body is likely to be next, and a handler has less to do if it finds that there.
            willAdvance = false;
            advanceLater();
        } else {
            advance();
        }
    }

    private void dispatch(Frame frame) {
        if (frame instanceof Frame.Block block) {
            onBlock(block.stream(), block);
        } else if (frame instanceof Frame.Data data) {
            onData(data);
        } else {
            onControl(frame);
        }
    }

    private void onBlock(int id, Frame.Block block) {
        if (id > lastStream && id % 2 == 1) {
            onNewStream(id, block);
            return;
        }
        Stream stream = find(id);
        if (stream != null) {
            stream.receive(block.fields(), block.endsStream());
        } else if (id > lastReset) {
            throw reopened(id);
        } else {
            spend(
                    NoiseBudget.FRAME + (int) (block.fields().size() / Frames.MAX_PAYLOAD_BYTES),
                    "frames for closed streams");
        }
    }

    private void onData(Frame.Data data) {
        Stream stream = find(data.stream());
        int size = data.bytes().size();
        inflow.debit(size + data.paddingBytes());
        inflow.adjust();
        if (size == 0 && !data.endsStream()) {
            spend(NoiseBudget.COSTLY_FRAME, "empty frames");
        }
        if (stream == null) {
            // Up to a window of these was on its way, in frames of any size.
            if (data.stream() > lastReset) {
                throw new ProtocolError(data.stream(), ErrorCode.STREAM_CLOSED, "data comes on a closed stream");
            }
        } else if (isHeapInDanger() && stream.state.receives() && stream.unreadBytes() > 0) {
            stream.reset(
                    ErrorCode.ENHANCE_YOUR_CALM,
                    new ChannelClosedException(CloseReason.of(
                            Kind.LIMIT_EXCEEDED,
                            "its body was not being read, when all channels together had used up maxBufferedBytes")));
        } else {
            stream.receive(data);
        }
    }

    private void onControl(Frame frame) {
        switch (frame) {
            case Frame.WindowUpdate(int id, int bytes) -> {
                spend(NoiseBudget.FRAME, "window updates");
                Stream stream = id == 0 ? null : find(id);
                if (id == 0) {
                    outflow.onWindowUpdate(bytes);
                } else if (stream != null) {
                    outflow.onWindowUpdate(stream, bytes);
                }
            }
            case Frame.Reset(int id, ErrorCode code) -> {
                Stream stream = find(id);
                if (stream == null) {
                    spend(NoiseBudget.FRAME, "resets");
                } else {
                    onCutShort(stream);
                    remove(stream, new StreamResetException(code, "the peer reset the stream (HTTP/2 " + code + ")"));
                }
            }
            case Frame.Settings(List<Frame.Setting> settings, boolean ack) -> {
                spend(ack ? NoiseBudget.FRAME : NoiseBudget.COSTLY_FRAME + settings.size(), "settings");
                if (ack) {
                    inflow.onSettingsAck();
                } else {
                    apply(settings);
                }
            }
            case Frame.Ping(long data, boolean ack) -> {
                spend(NoiseBudget.FRAME, "pings");
                if (ack) {
                    onPingAck(data);
                } else {
                    send(new Frame.Ping(data, true));
                    onPing();
                }
            }
            case Frame.GoAway goAway -> {
                spend(NoiseBudget.COSTLY_FRAME, "GOAWAY frames");
                onGoAway(goAway);
            }
            case Frame.Invalid(ProtocolError error, boolean opensStream) -> {
                if (opensStream && error.stream > lastStream && error.stream % 2 == 1) {
                    onNewStream(error.stream, null);
                }
                throw error;
            }
            default -> spend(NoiseBudget.FRAME, "priorities and unknown frames");
        }
    }

    private void apply(List<Frame.Setting> settings) {
        long initialWindow = -1;
        for (Frame.Setting setting : settings) {
            if (setting.id() == Frames.HEADER_TABLE_SIZE) {
                codec.hpack.limitTable(setting.value());
            } else if (setting.id() == Frames.INITIAL_WINDOW_SIZE) {
                initialWindow = setting.value();
            }
        }
        send(SETTINGS_ACK);
        if (initialWindow >= 0) {
            outflow.onInitialWindow((int) initialWindow);
        }
        onSettings(settings);
    }

    /** An open stream, or null for a closed one. */
    private @Nullable Stream find(int id) {
        if (id > lastStream || id % 2 == 0) {
            throw ProtocolError.of("a frame comes on the stream " + id + ", which has not been opened");
        }
        return streams.get(id);
    }

    private void failStream(ProtocolError error) {
        if (error.stream == 0 || error.stream > lastStream || error.stream % 2 == 0) {
            // A stream that is idle cannot be reset.
            throw error;
        }
        Stream stream = streams.get(error.stream);
        LOGGER.log(Level.DEBUG, () -> "Resetting a stream of " + connection() + ": " + error.getMessage());
        if (stream != null) {
            onCutShort(stream);
            stream.reset(error.code, error.asBadInput());
        } else {
            sendReset(error.stream, error.code);
        }
        spend(NoiseBudget.COSTLY_FRAME, "malformed frames");
    }

    private void fail(ProtocolError error) {
        BadInputException cause = error.asBadInput();
        LOGGER.log(Level.DEBUG, () -> "Closing " + connection() + ": " + cause.getMessage());
        sayLastWord(error.code, String.valueOf(error.getMessage()));
        close(cause.reason());
        failAll(cause);
    }

    /** Tells the peer which of its streams were taken up. No more are. */
    protected final void sayLastWord(ErrorCode code, String debug) {
        if (!saidLastWord || code != ErrorCode.NO_ERROR) {
            saidLastWord = true;
            send(new Frame.GoAway(lastProcessed(), code, debug));
        }
    }

    final boolean hasSaidLastWord() {
        return saidLastWord;
    }

    /** Ends the connection for a reason of this side's, with all its streams. */
    public final void breakOff(CloseReason reason, Throwable cause) {
        abort(reason);
        failAll(cause);
    }

    void failAll(Throwable cause) {
        streams.snapshot().forEach(stream -> remove(stream, cause));
    }

    final void spend(int cost, String what) {
        noise.spend(cost, what, clock());
    }

    // For streams

    public final void send(Frame frame) {
        burstBytes += frame instanceof Frame.Data data ? data.bytes().size() : OTHER_FRAME_BYTES;
        codec.write(frame);
    }

    /** Whether to produce more output now. If not, {@link #onWritable} will come. */
    final boolean hasRoom() {
        if (isWritable()) {
            burstBytes = 0;
            return true;
        }
        return burstBytes < BURST_BYTES && isOpen() && !isShort();
    }

    final void sendReset(int id, ErrorCode code) {
        if (id != 0) {
            lastReset = Math.max(lastReset, id);
            send(new Frame.Reset(id, code));
        }
    }

    final void add(Stream stream, int id) {
        long now = clock();
        stream.id = id;
        stream.creditedNanos = now;
        streams.add(stream);
        lookWithin(shortestNanos, now);
    }

    final void onLocalEnd(Stream stream) {
        stream.state = stream.state.afterSendingEnd();
        boolean closes = stream.isClosed();
        if (closes) {
            forget(stream);
        }
        stream.onSent();
        if (closes) {
            stream.onClosed(null);
        }
    }

    final void remove(Stream stream, @Nullable Throwable failure) {
        if (!stream.isClosed()) {
            stream.state = StreamState.CLOSED;
            forget(stream);
            stream.onClosed(failure);
        }
    }

    final void forget(Stream stream) {
        if (stream.id != 0) {
            streams.remove(stream);
        }
        if (streams.size() == 0) {
            collector = null;
        }
        outflow.drop(stream);
        inflow.onClosed(stream);
        onStreamClosed(stream);
        advanceSoon();
    }

    /** Changes the charge for messages that have not all come. */
    public final void keep(long bytes) {
        keptBytes += bytes;
    }

    /** A stream has ceased to collect a message of that much memory, so those that waited for it may go on. */
    public final void onCollected(long bytes) {

        keptBytes -= bytes;
        if (keptBytes <= (long) (streams.size() + 1) * Inflow.SHORT_INITIAL_BYTES) {
            // Until then, others that wait for memory would only add their own unfinished messages.
            carrier.endMessage();
        }
        if (!isOpen()) {
            return;
        }
        if (!isCrowded()) {
            inflow.reconsider();
        } else if (collector != null && !collector.isCollecting()) {
            Optional.ofNullable(collector()).ifPresent(Stream::credit);
        }
    }

    /** No stream has output waiting any more. */
    final void onCaughtUp() {
        if (collector != null && isOpen()) {
            collector.credit();
        }
    }

    /** The one stream that may go on collecting while it is crowded, if any. The oldest has the next turn. */
    @Nullable
    Stream collector() {
        if (collector == null || !collector.isCollecting()) {
            collector = streams.snapshot().stream()
                    .filter(Stream::isCollecting)
                    .min(Comparator.comparingInt(stream -> stream.id))
                    .orElse(null);
        }
        return collector;
    }

    final boolean isCrowded() {
        return keptBytes > MAX_COLLECTING_BYTES || isShort();
    }

    public final int openStreams() {
        return streams.size();
    }

    /** How many heads and DATA frames it has sent, modulo 2^32. */
    public final int framesSent() {
        return noise.rewards();
    }

    final long silentNanos() {
        return peerSilence().toNanos();
    }

    /** Changes the charge for what waits for this side. */
    public final void charge(long bytes) {
        chargeWork(bytes);
    }

    public final Carrier carrier() {
        return carrier;
    }

    /** Runs a change as a task of the loop, and then what follows. Any thread may call it. Returns false if it never will. */
    public final boolean post(Runnable change) {
        return carrier.post(() -> {
            willAdvance = true;
            try {
                change.run();
                advance();
            } catch (RuntimeException | Error e) {
                willAdvance = false;
                abort(CloseReason.of(Kind.ERROR, e));
                throw e;
            }
        });
    }

    final void advanceSoon() {
        if (!willAdvance) {
            advanceLater();
        }
    }

    final void advanceLater() {
        if (!advancePosted) {
            advancePosted = true;
            post(() -> advancePosted = false);
        }
    }

    private void advance() {
        if (isOpen()) {
            willAdvance = true;
            proceed();
            outflow.pump();
            proceed();
            if (parked || isExhausted()) {
                park(isExhausted()
                        && streams.size() > 0
                        && !streams.anyMatch(stream -> stream.backlog != null || stream.awaitsInput()));
            }
        }
        willAdvance = false;
    }

    // Memory

    public final boolean isShort() {
        return carrier.budget().isTight();
    }

    public final boolean isExhausted() {
        return carrier.budget().totalBytes() > carrier.budget().limitBytes();
    }

    final boolean isOverdrawn() {
        return carrier.budget().totalBytes() > carrier.budget().eighths(12);
    }

    /** A few large messages overdraw the budget for a moment. Only credit that peers have saved up goes this far. */
    private boolean isHeapInDanger() {
        return carrier.budget().totalBytes() > carrier.budget().eighths(16);
    }

    private void park(boolean on) {
        if (on != parked) {
            parked = on;
            if (on) {
                pauseReading();
            } else {
                resumeReading();
            }
        }
        if (on) {
            lookWithin(RETRY_NANOS);
        }
    }

    @Override
    protected final long keptBytes() {
        return keptBytes;
    }

    /** Credits, pings and resets must pass a pause. Flow control and the limit on streams bound the rest. */
    @Override
    protected final boolean needsInput() {
        return !parked && isOpen();
    }

    // Time

    /** The loop's recent time, less that in which the connection could not be read for lack of memory. */
    public final long clock() {
        return LoopAccess.LOOPS.recentNanoTime(loop()) - carrier.waitedForMemoryNanos();
    }

    /** Has the deadlines checked within so long. */
    public final void lookWithin(long nanos) {
        lookWithin(nanos, clock());
    }

    private void lookWithin(long nanos, long nowNanos) {
        if (nanos != Stream.NEVER && (!alarmSet || alarmNanos - nowNanos > nanos)) {
            alarmSet = true;
            alarmNanos = nowNanos + nanos;
            setAlarm(Duration.ofNanos(nanos));
        }
    }

    @Override
    protected void onFlush(Channel<Frame> channel) {
        int head = codec.reader.unfinishedHead();
        if (head != watchedHead && greeted) {
            watchedHead = head;
            headBeganNanos = clock();
            lookWithin(head < 0 ? Stream.NEVER : headTimeout.toNanos());
        }
    }

    @Override
    protected final void onAlarm(Channel<Frame> channel) {
        alarmSet = false;
        if (!isOpen()) {
            return;
        }
        willAdvance = true;
        long now = clock();
        inflow.adjust();
        long left = Math.min(checkConnection(now), checkDeadlines(now));
        for (Stream stream : streams.snapshot()) {
            stream.credit();
            left = Math.min(Math.min(left, shortestNanos), check(stream, now));
        }
        lookWithin(Math.max(left, MIN_LOOK_NANOS));
        advance();
    }

    private long checkConnection(long now) {
        headBeganNanos = parked ? now : headBeganNanos;
        long forHead = watchedHead >= 0 && watchedHead == codec.reader.unfinishedHead()
                ? headTimeout.toNanos() - (now - headBeganNanos)
                : Stream.NEVER;
        long forCredit = carrier.writeTimeoutNanos() - outflow.stalledNanos(now);
        if (forHead <= 0) {
            var late = new TimeoutException("the peer's settings or header block did not come within " + headTimeout);
            close(CloseReason.of(Kind.TIMED_OUT, late));
            failAll(late);
        } else if (forCredit <= 0) {
            TimeoutException late = noCredit();
            breakOff(CloseReason.of(Kind.TIMED_OUT, late), late);
        }
        return outflow.isBehind() ? Math.min(forHead, forCredit) : forHead;
    }

    private long check(Stream stream, long now) {
        long forCredit = carrier.writeTimeoutNanos() - outflow.stalledNanos(stream, now);
        if (forCredit <= 0) {
            stream.reset(ErrorCode.CANCEL, noCredit());
        }
        return stream.isClosed() ? Stream.NEVER : Math.min(forCredit, stream.checkDeadlines(now));
    }

    private TimeoutException noCredit() {
        return new TimeoutException(
                "the peer took no bytes for writeTimeout (" + Duration.ofNanos(carrier.writeTimeoutNanos()) + ")");
    }

    // The connection's other events

    @Override
    public final void onWritable(Channel<Frame> channel) {
        advance();
    }

    /** Without credits and acknowledgements, HTTP/2 cannot be half-open. */
    @Override
    public void onEof(Channel<Frame> channel) {
        close();
        failAll(new ChannelClosedException(CloseReason.of(Kind.PEER_CLOSED, "the peer closed the connection")));
    }

    @Override
    protected void onConnectionLost(Channel<Frame> channel) {
        park(false);
    }

    @Override
    protected final void onOutputEnd(Channel<Frame> channel) {
        if (greeted) {
            sayLastWord(ErrorCode.NO_ERROR, "");
        }
    }

    @Override
    public void onClose(Channel<Frame> channel, CloseReason reason) {
        willAdvance = true;
        failAll(new ChannelClosedException(reason));
    }
}
