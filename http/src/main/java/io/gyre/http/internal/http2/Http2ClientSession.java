package io.gyre.http.internal.http2;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.client.ClientSettings;
import io.gyre.http.internal.client.Multiplexed;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.stream.Sequencer;
import io.gyre.tls.TlsSession;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A client's end of a connection: it numbers the streams, keeps to the server's limit, and finds out if that has died. */
public final class Http2ClientSession extends Session<ClientExchange>
        implements Multiplexed, ClientExchange.Reusable, Sequencer {
    /** A server may allow any number, but each makes a look at the deadlines longer. */
    private static final int MAX_STREAMS = 10_000;

    /** Until the server has said, RFC 9113 lets a client count on this many. */
    private static final int ASSUMED_STREAMS = 100;

    /** While memory is short, more wait. Each holds pieces of its bodies here and at the server, and none would finish. */
    private static final int MODEST_UPLOADS = 8;

    /** A {@link Stream} of a client's. */
    public interface Outgoing {
        /** Writes its head, now that it has its number. */
        void start();

        /** Whether it can be started inside a write, since that runs nobody's code, and be sent again if it is refused. */
        boolean isSimple();

        /** Whether it is a request with a streamed body. */
        default boolean isUpload() {
            return false;
        }

        default boolean needsExtendedConnect() {
            return false;
        }
    }

    final ClientSettings settings;

    /** The streams that have no number yet, in order. */
    private final ArrayDeque<Stream> waiting = new ArrayDeque<>(0);

    private final KeepAlive keepAlive;

    /** Who waits for the answer to each ping, by its number. */
    private final Map<Long, Runnable> pings = new HashMap<>(0);

    private long lastPing;

    private int peerLimit = ASSUMED_STREAMS;
    private boolean secure;

    private long idleSinceNanos;
    private long idleNanos = Stream.NEVER;
    private Runnable onChange = () -> {};

    private volatile int capacity = 1;
    private volatile boolean settled;
    private volatile boolean usedUp;
    private volatile boolean allowsConnect;

    /** Whether it opens no more streams. */
    private volatile boolean leaving;

    private volatile String farewell = "the connection has used up its streams' numbers";

    /** Whether it closes when it has none. */
    private boolean retired;

    private Http2ClientSession(Connection connection, FrameCodec codec, ClientSettings settings) {
        super(
                connection,
                codec,
                settings.responseTimeout(),
                Collections.min(List.of(settings.responseTimeout(), settings.pingInterval())));
        this.settings = settings;
        keepAlive = new KeepAlive(settings.pingInterval(), settings.pingTimeout());
    }

    public static ChannelPipeline.Ready<ClientExchange> connect(
            ChannelPipeline<Buffer, Payload> pipeline, ClientSettings settings) {
        var codec = new FrameCodec(true, settings.maxHeadBytes());
        var session = new Http2ClientSession(pipeline.connection(), codec, settings);
        pipeline.connection().set(ATTRIBUTE, session);
        return pipeline.add(codec).add(session).handle((_, _) -> {});
    }

    @Override
    void greet() {
        secure = connection().get(TlsSession.ATTRIBUTE) != null;
        idleSinceNanos = clock();
        send(new Frame.Preface());
        inflow.open(List.of(
                new Frame.Setting(Frames.ENABLE_PUSH, 0),
                new Frame.Setting(Frames.MAX_HEADER_LIST_SIZE, settings.maxHeadBytes())));
    }

    /** Why it opens no more streams, or null if it does. Any thread may ask. */
    public @Nullable String whyLeaving() {
        return leaving ? farewell : null;
    }

    /** Sends a ping, and runs the action if that is answered. */
    public void ping(Runnable onAnswer) {
        pings.put(++lastPing, onAnswer);
        send(new Frame.Ping(lastPing, false));
    }

    public boolean isSecure() {
        return secure;
    }

    @Override
    public Channel<ClientExchange> channel() {
        return this;
    }

    @Override
    public int capacity() {
        return isOpen() && !usedUp ? capacity : 0;
    }

    @Override
    public boolean isUsedUp() {
        return usedUp;
    }

    @Override
    public boolean isSettled() {
        return settled;
    }

    @Override
    public boolean isUsed() {
        return settled;
    }

    @Override
    public boolean maySwitch() {
        return allowsConnect;
    }

    @Override
    public void share(Duration idleTimeout, Runnable action) {
        post(() -> {
            idleNanos = Checks.timeout("idleTimeout", idleTimeout).toNanos();
            onChange = action;
            lookWithin(idleNanos);
            action.run();
        });
    }

    @Override
    public void retire() {
        post(() -> retired = true);
    }

    @Override
    protected void onWrite(Channel<Frame> channel, ClientExchange exchange) {
        exchange.taken = true;
        submit(new ClientStream(this, exchange));
    }

    /** Starts a stream as soon as the server's limit allows. */
    public <S extends Stream & Outgoing> void submit(S stream) {
        if (!isOpen()) {
            post(() -> remove(
                    stream,
                    new ChannelClosedException(Objects.requireNonNullElse(
                            closeReason(), CloseReason.of(Kind.CLOSED, "the connection is closed")))));
        } else if (waiting.isEmpty() && stream.isSimple() && !leaving && mayOpen()) {
            open(stream);
        } else {
            waiting.add(stream);
            lookWithin(settings.responseTimeout().toNanos());
            advanceLater();
        }
    }

    /** For a stream that has closed. */
    public void dequeue(Stream stream) {
        if (stream.id == 0) {
            waiting.remove(stream);
        }
    }

    private boolean mayOpen() {
        return greeted && streams.size() < peerLimit && isWritable();
    }

    private long uploads() {
        return streams.snapshot().stream()
                .filter(stream -> ((Outgoing) stream).isUpload())
                .count();
    }

    /** A stream gets its number only as its head is written, so that numbers leave in order. */
    private void open(Stream stream) {
        lastStream = lastStream == 0 ? settings.firstStream() : lastStream + 2;
        add(stream, lastStream);
        ((Outgoing) stream).start();
        if (lastStream == Integer.MAX_VALUE) {
            leaving = true;
            usedUp = true;
            advanceLater();
        }
    }

    @Override
    protected void proceed() {
        for (Stream next = waiting.peek(); next instanceof Outgoing outgoing; next = waiting.peek()) {
            if (leaving) {
                remove(
                        next,
                        new StreamResetException(ErrorCode.REFUSED_STREAM, "the connection takes no more requests"));
            } else if (!mayOpen() || (!settled && !outgoing.isSimple())) {
                // A streamed body that is refused could not be sent again.
                break;
            } else if (outgoing.isUpload() && inflow.wasShortLately() && uploads() >= MODEST_UPLOADS) {
                lookWithin(RETRY_NANOS);
                break;
            } else if (outgoing.needsExtendedConnect() && !allowsConnect) {
                remove(next, new ProtocolException("the server does not switch protocols over HTTP/2"));
            } else {
                inflow.adjust();
                open(waiting.remove());
            }
        }
        int now = leaving ? 0 : settled ? peerLimit : 1;
        if (now != capacity) {
            capacity = now;
            onChange.run();
        }
        if ((leaving || retired) && streams.size() == 0 && waiting.isEmpty()) {
            close();
        }
    }

    @Override
    void onNewStream(int id, Frame.@Nullable Block block) {
        throw ProtocolError.of("a header block comes on the stream " + id + ", which has not been opened");
    }

    @Override
    void onSettings(List<Frame.Setting> news) {
        peerLimit = settled ? peerLimit : MAX_STREAMS;
        for (Frame.Setting setting : news) {
            if (setting.id() == Frames.MAX_CONCURRENT_STREAMS) {
                peerLimit = (int) Math.min(setting.value(), MAX_STREAMS);
            } else if (setting.id() == Frames.ENABLE_CONNECT_PROTOCOL) {
                allowsConnect = setting.value() == 1;
            }
        }
        capacity = leaving ? 0 : peerLimit;
        settled = true;
        onChange.run();
    }

    @Override
    void onGoAway(Frame.GoAway frame) {
        capacity = 0;
        usedUp = frame.lastStream() > 0 && lastStream > 0;
        String why = "the server is going away (HTTP/2 " + frame.code()
                + (frame.debug().isEmpty() ? "" : ": " + frame.debug()) + ")";
        farewell = why;
        leaving = true;
        var unprocessed = new StreamResetException(ErrorCode.REFUSED_STREAM, why);
        for (Stream stream : streams.snapshot()) {
            if (stream.id > frame.lastStream()) {
                stream.reset(ErrorCode.CANCEL, unprocessed);
            }
        }
        if (frame.code() != ErrorCode.NO_ERROR) {
            close(CloseReason.of(Kind.CONNECTION_LOST, why));
            failAll(new ChannelClosedException(CloseReason.of(Kind.CONNECTION_LOST, why)));
        }
        onChange.run();
    }

    @Override
    void failAll(Throwable cause) {
        super.failAll(cause);
        List.copyOf(waiting).forEach(stream -> remove(stream, cause));
    }

    @Override
    void onStreamClosed(Stream stream) {
        idleSinceNanos = clock();
    }

    @Override
    int lastProcessed() {
        return 0;
    }

    @Override
    void onPingAck(long data) {
        Runnable waiter = pings.remove(data);
        if (waiter != null) {
            waiter.run();
        }
    }

    @Override
    protected long checkDeadlines(long nowNanos) {
        // An idle connection that has died costs nothing until it is used.
        long left = keepAlive.check(this, streams.size() > 0 || settings.pingsWhenIdle(), nowNanos);
        for (Stream stream : List.copyOf(waiting)) {
            left = Math.min(left, stream.checkDeadlines(nowNanos));
        }
        if (idleNanos != Stream.NEVER) {
            long forIdle =
                    streams.size() > 0 || !waiting.isEmpty() ? idleNanos : idleNanos - (nowNanos - idleSinceNanos);
            if (forIdle <= 0) {
                close(CloseReason.of(Kind.CLOSED, "the connection was idle for its pool's idleTimeout"));
            }
            left = Math.min(left, forIdle);
        }
        return left;
    }

    @Override
    public void onDrain(Channel<Frame> channel) {
        retire();
    }
}
