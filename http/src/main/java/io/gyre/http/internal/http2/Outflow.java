package io.gyre.http.internal.http2;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.http.Headers;
import io.gyre.spi.stream.SegmentQueue;
import java.lang.System.Logger.Level;
import java.nio.file.FileSystemException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Sends the streams' data within the peer's windows. What cannot go at once waits in its stream, and streams that wait
 * take turns. It belongs to the session's loop.
 */
final class Outflow {
    /** The most that a stream sends before the next has its turn. */
    private static final int TURN_BYTES = 4 * Frames.MAX_PAYLOAD_BYTES;

    /** What a stream has waiting. */
    static final class Backlog {
        final SegmentQueue queue = new SegmentQueue();

        /** Null unless the stream ends after this. */
        @Nullable
        Headers trailers;

        boolean inLine;
        long movedNanos;
        long ownBytes;
        long sharedBytes;
    }

    private final Session<?> session;
    private final ArrayDeque<Stream> line = new ArrayDeque<>(0);
    private int window = Frames.DEFAULT_WINDOW_BYTES;
    private int initialWindow = Frames.DEFAULT_WINDOW_BYTES;
    private long exhaustedNanos;
    private long ownBytes;
    private long sharedBytes;

    /** Only one stream keeps its file open, or a connection could hold a descriptor for each. */
    private @Nullable Backlog fileReader;

    Outflow(Session<?> session) {
        this.session = session;
    }

    /** Whether any stream has data waiting. */
    boolean isBehind() {
        return ownBytes + sharedBytes > 0;
    }

    /** Whether a stream that has sent nothing could send so much at once. */
    boolean fits(long bytes) {
        return bytes <= Math.min(TURN_BYTES, Math.min(window, initialWindow)) || bytes == 0;
    }

    void send(Stream stream, Payload data, boolean endsStream) {
        if (stream.backlog == null
                && data instanceof Bytes bytes
                && bytes.size() <= roomFor(stream)
                && session.hasRoom()) {
            emit(stream, bytes, endsStream);
            return;
        }
        Backlog backlog = stream.backlog != null ? stream.backlog : new Backlog();
        backlog.queue.add(data);
        if (backlog.queue.size() > 0) {
            if (stream.backlog == null) {
                stream.backlog = backlog;
                backlog.movedNanos = session.clock();
            }
            recharge(stream, backlog);
            enterLine(stream);
            session.advanceSoon();
        }
        if (endsStream) {
            finish(stream, Headers.NONE);
        }
    }

    void finish(Stream stream, Headers trailers) {
        if (stream.backlog != null) {
            stream.backlog.trailers = trailers;
        } else if (trailers.isEmpty()) {
            emit(stream, Bytes.EMPTY, true);
        } else {
            stream.sendHead(new Frame.Trailers(stream.id, trailers), true);
        }
    }

    /** Writes data that the windows have room for, and charges the connection's. */
    void write(int stream, Bytes bytes, boolean endsStream) {
        window -= bytes.size();
        if (window == 0 && !bytes.isEmpty()) {
            exhaustedNanos = session.clock();
        }
        session.noise.reward(1 + bytes.size() / Frames.MAX_PAYLOAD_BYTES);
        session.send(new Frame.Data(stream, bytes, 0, endsStream));
    }

    private void emit(Stream stream, Bytes bytes, boolean endsStream) {
        stream.sendBalance -= bytes.size();
        write(stream.id, bytes, endsStream);
        if (endsStream) {
            session.onLocalEnd(stream);
        }
    }

    /** Gives the waiting streams their turns, while the connection has credit and room. */
    void pump() {
        while (!line.isEmpty() && window > 0 && session.hasRoom()) {
            Stream stream = line.remove();
            Backlog backlog = Objects.requireNonNull(stream.backlog);
            backlog.inLine = false;
            try {
                if (!backlog.queue.isReady()) {
                    enterLine(stream);
                    session.advanceLater();
                    return;
                }
                if (roomFor(stream) > 0) {
                    takeTurn(stream, backlog);
                }
            } catch (FileSystemException e) {
                Session.LOGGER.log(Level.WARNING, "Resetting a stream of " + session.connection(), e);
                stream.reset(ErrorCode.INTERNAL_ERROR, e);
            }
        }
    }

    private void takeTurn(Stream stream, Backlog backlog) throws FileSystemException {
        Bytes piece = backlog.queue.front(roomFor(stream));
        backlog.queue.remove(piece.size());
        if (backlog.queue.size() > 0) {
            if (backlog != fileReader && backlog.queue.holdsDescriptor()) {
                if (fileReader != null) {
                    fileReader.queue.release();
                }
                fileReader = backlog;
            }
            backlog.movedNanos = session.clock();
            emit(stream, piece, false);
            recharge(stream, backlog);
            enterLine(stream);
            return;
        }
        Headers trailers = backlog.trailers;
        drop(stream);
        emit(stream, piece, trailers != null && trailers.isEmpty());
        if (trailers == null) {
            stream.onWritable();
        } else if (!trailers.isEmpty()) {
            finish(stream, trailers);
        }
    }

    void onWindowUpdate(int bytes) {
        window = (int) checked(0, window, bytes);
    }

    void onWindowUpdate(Stream stream, int bytes) {
        stream.sendBalance = (int) (checked(stream.id, windowOf(stream), bytes) - initialWindow);
        enterLine(stream);
    }

    private static long checked(int stream, long window, int bytes) {
        if (bytes == 0) {
            throw new ProtocolError(stream, ErrorCode.PROTOCOL_ERROR, "a window is increased by 0");
        }
        if (window + bytes > Integer.MAX_VALUE) {
            throw overflow(stream);
        }
        return window + bytes;
    }

    void onInitialWindow(int bytes) {
        initialWindow = bytes;
        for (Stream stream : session.streams.snapshot()) {
            if (windowOf(stream) > Integer.MAX_VALUE) {
                throw overflow(0);
            }
            enterLine(stream);
        }
    }

    private static ProtocolError overflow(int stream) {
        return new ProtocolError(stream, ErrorCode.FLOW_CONTROL_ERROR, "a window grows past 2^31 - 1");
    }

    /** For how long the connection has had data and no credit, or 0. */
    long stalledNanos(long nowNanos) {
        long since = window > 0 || line.isEmpty() || line.element().mayStall()
                ? nowNanos
                : Objects.requireNonNull(line.element().backlog).movedNanos;
        return Math.min(nowNanos - since, nowNanos - exhaustedNanos);
    }

    /** For how long a stream has had data and no credit of its own, or 0. */
    long stalledNanos(Stream stream, long nowNanos) {
        return stream.backlog == null || windowOf(stream) > 0 || stream.mayStall()
                ? 0
                : nowNanos - stream.backlog.movedNanos;
    }

    /** Forgets what a stream has waiting. */
    void drop(Stream stream) {
        Backlog backlog = stream.backlog;
        if (backlog != null) {
            if (backlog.inLine) {
                line.remove(stream);
            }
            fileReader = fileReader == backlog ? null : fileReader;
            stream.droppedBytes = backlog.queue.size();
            backlog.queue.clear();
            stream.backlog = null;
            charge(backlog, 0, 0);
        }
    }

    private void enterLine(Stream stream) {
        if (stream.backlog != null && !stream.backlog.inLine && windowOf(stream) > 0) {
            stream.backlog.inLine = true;
            line.add(stream);
        }
    }

    private long windowOf(Stream stream) {
        return (long) initialWindow + stream.sendBalance;
    }

    private int roomFor(Stream stream) {
        return (int) Math.min(Math.min(TURN_BYTES, window), windowOf(stream));
    }

    private void recharge(Stream stream, Backlog backlog) {
        long shared = backlog.queue.share(session.carrier.budget());
        charge(backlog, backlog.queue.ownBytes() + stream.upcomingBytes(), shared);
    }

    private void charge(Backlog backlog, long own, long shared) {
        if (own != backlog.ownBytes || shared != backlog.sharedBytes) {
            ownBytes += own - backlog.ownBytes;
            sharedBytes += shared - backlog.sharedBytes;
            backlog.ownBytes = own;
            backlog.sharedBytes = shared;
            session.carrier.holdForStreams(ownBytes, sharedBytes);
            if (!isBehind()) {
                session.onCaughtUp();
            }
        }
    }
}
