package io.gyre.http.internal.http2;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.contextOf;
import static io.gyre.http.internal.message.Messages.describesOtherBody;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.mayHaveBody;
import static io.gyre.http.internal.message.Messages.maySwitch;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.DateLine;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.RequestContext;
import io.gyre.http.internal.server.Answers;
import io.gyre.http.internal.server.ServerSettings;
import io.gyre.spi.loop.LoopAccess;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A server's end of a connection: which streams it takes up, when their handlers start, and its shutdown.
 *
 * <p>A request that is answered at once passes straight through, and never has a {@link Stream}.
 */
public final class Http2ServerSession extends Session<Void> {
    /** So many requests may be cut short, beyond one for each that is answered, before new ones start only now and then. */
    private static final int MAX_CUT_SHORT = 200;

    private static final int FORGIVEN_PER_LOOK = 10;

    // When memory is used up, a connection may still have so many streams, with heads of this size.
    private static final int MODEST_STREAMS = 16;
    private static final int MODEST_HEAD_BYTES = 4096;

    private static final long SHUTDOWN_PING = 0x676f_6177_6179L;

    /** How long a shutdown waits for the requests that are on their way, if its ping is not answered. */
    private static final long SHUTDOWN_PATIENCE_NANOS = 2_000_000_000;

    final ServerSettings settings;

    /** The streams whose handlers could start, in order. */
    private final ArrayDeque<StreamService.Accepted> waiting = new ArrayDeque<>(0);

    private StreamService.@Nullable Acceptor acceptor;

    /** Offloaded code that has not returned, also for streams that have closed. */
    private int running;

    private int cutShort;

    /** How many of the waiting streams may start although too many have been cut short. */
    private int released;

    /** The highest stream before which the client has skipped a number. */
    private int lastSkip;

    private int lastTaken;
    private long activeNanos;
    private long lookedNanos;
    private long warnedNanos;
    private boolean hasResponded;
    private boolean hasReservations;
    private boolean warned;
    private boolean peerLeaves;

    private Http2ServerSession(Connection connection, FrameCodec codec, ServerSettings settings) {
        super(connection, codec, settings.headTimeout(), settings.idleTimeout());
        this.settings = settings;
    }

    /** Puts a server on a pipeline whose input begins with the client's preface. */
    public static ChannelPipeline.Ready<?> serve(ChannelPipeline<Buffer, Payload> pipeline, ServerSettings settings) {
        var codec = new FrameCodec(false, settings.maxHeadBytes());
        return pipeline.add(codec)
                .add(new Http2ServerSession(pipeline.connection(), codec, settings))
                .handle((_, _) -> {});
    }

    @Override
    void greet() {
        activeNanos = clock();
        lookedNanos = activeNanos;
        inflow.open(List.of(
                new Frame.Setting(Frames.MAX_CONCURRENT_STREAMS, settings.maxStreams()),
                new Frame.Setting(Frames.MAX_HEADER_LIST_SIZE, settings.maxHeadBytes()),
                new Frame.Setting(Frames.ENABLE_CONNECT_PROTOCOL, 1),
                new Frame.Setting(Frames.NO_RFC7540_PRIORITIES, 1)));
        acceptor = settings.service() == null ? null : settings.service().connect(this);
    }

    @Override
    protected void onWrite(Channel<Frame> channel, Void nothing) {}

    @Override
    void onNewStream(int id, Frame.@Nullable Block block) {
        lastSkip = id - lastStream > 2 ? id : lastSkip;
        lastStream = id;
        if (block == null) {
            return;
        }
        if (!hasRoomFor(block.fields())) {
            sendReset(id, ErrorCode.REFUSED_STREAM);
            spend(NoiseBudget.FRAME, "streams past the limit");
            return;
        }
        lastTaken = id;
        long now = LoopAccess.LOOPS.recentNanoTime(loop());
        activeNanos = now;
        ServerStream stream = null;
        try {
            Request request = block.fields()
                    .toRequest(block.endsStream(), settings.maxTargetBytes(), new RequestContext(connection(), now));
            StreamService.Accepted taken = acceptor == null ? null : acceptor.accept(request);
            if (taken != null) {
                inflow.adjust();
                open((Stream) taken, id, block.endsStream());
                taken.open();
            } else if (block.endsStream() && !maySwitch(request) && waiting.isEmpty() && mayStart()) {
                handle(id, request);
            } else {
                inflow.adjust();
                stream = open(id, request, block.endsStream());
                stream.open();
            }
        } catch (HttpException refusal) {
            (stream != null ? stream : open(id, null, block.endsStream())).refuse(refusal, refusal);
            spend(
                    NoiseBudget.COSTLY_FRAME + (int) (block.fields().size() / settings.maxHeadBytes()),
                    "requests past the limits");
        }
    }

    private boolean hasRoomFor(FieldSection head) {
        return !hasSaidLastWord()
                && streams.size() < settings.maxStreams()
                && !(isExhausted()
                        && (Math.max(streams.size(), running) >= (isOverdrawn() ? 1 : MODEST_STREAMS)
                                || head.size() > MODEST_HEAD_BYTES));
    }

    /** More requests would only make more responses, for a client that has yet to take its last. */
    @Override
    @Nullable
    Stream collector() {
        return isExhausted() && outflow.isBehind() ? null : super.collector();
    }

    private void handle(int id, Request request) {
        Answer answer = Answers.from(settings.handler(), request);
        if (!(answer instanceof Response response
                && response.status() >= 200
                && bodyOf(response) instanceof Body.Whole body
                && !body.isChunked()
                && outflow.fits(body.length()))) {
            open(id, request, true).start(answer);
            return;
        }
        boolean headOnly = isHead(request);
        boolean empty = headOnly || body.length() == 0;
        onAnswered(response);
        noise.reward(1);
        send(headOf(id, response, lengthOf(response, headOnly), empty));
        if (!empty) {
            outflow.write(id, body.bytes(), true);
        }
        contextOf(request).end(response.status(), empty ? 0 : body.length(), isOpen());
    }

    private ServerStream open(int id, @Nullable Request request, boolean ended) {
        return open(new ServerStream(this, request), id, ended);
    }

    private <S extends Stream> S open(S stream, int id, boolean ended) {
        stream.state = ended ? StreamState.HALF_CLOSED_REMOTE : StreamState.OPEN;
        add(stream, id);
        return stream;
    }

    Frame headOf(int id, Response response, long length, boolean endsStream) {
        Headers date = response.status() < 200 || Fields.has(response.headers(), Fields.DATE)
                ? Headers.NONE
                : DateLine.at(LoopAccess.LOOPS.recentNanoTime(loop())).field();
        return new Frame.ResponseHead(id, response.status(), response.headers(), date, length, endsStream);
    }

    /** What a response's head should say of its body, or {@link Body#UNKNOWN} for nothing. */
    static long lengthOf(Response response, boolean headOnly) {
        Body body = bodyOf(response);
        if (describesOtherBody(response, headOnly)) {
            return Field.of("content-length", Objects.requireNonNull(response.header("content-length")))
                    .number();
        }
        // An empty answer to a HEAD says nothing of what a GET would get. With a length, HTTP/1.1 could pass no
        // trailers on.
        return !mayHaveBody(response)
                        || (headOnly && body.length() == 0)
                        || !body.trailers().isEmpty()
                ? Body.UNKNOWN
                : body.length();
    }

    // When handlers start

    public void enqueue(StreamService.Accepted stream) {
        waiting.add(stream);
    }

    public void dequeue(StreamService.Accepted stream) {
        if (!stream.isStarted()) {
            waiting.remove(stream);
        }
    }

    /** Output is produced only as fast as it leaves, and a stream counts until its handler has returned. */
    private boolean mayStart() {
        return hasRoom()
                && running < settings.maxStreams()
                && (cutShort <= MAX_CUT_SHORT || released > 0)
                && !(outflow.isBehind() && isShort())
                && (!hasReservations || settings.pipelining().hasRoom());
    }

    @Override
    protected void proceed() {
        while (!waiting.isEmpty() && mayStart()) {
            released = Math.max(0, released - 1);
            waiting.remove().start();
        }
        if (!waiting.isEmpty()) {
            lookWithin(RETRY_NANOS);
        } else if (streams.size() == 0 && (hasSaidLastWord() || peerLeaves)) {
            close();
        }
    }

    /** A handler is making a response of unknown size, or a streamed body. Returns what is reserved for that. */
    int reserve(boolean streamed) {
        if (streams.size() == 1) {
            return 0;
        }
        int bytes = streamed ? 2 * BodyPipe.AHEAD_BYTES : settings.expectedResponseBytes(hasResponded);
        settings.pipelining().reserve(bytes);
        hasReservations = true;
        lookWithin(RETRY_NANOS);
        return bytes;
    }

    /** Offloads a stream's code, which counts as a stream until it returns. */
    public <T extends @Nullable Object> CompletableFuture<T> run(
            Executor executor, long bytes, Callable<? extends T> code) {
        running++;
        CompletableFuture<T> result = offload(executor, bytes, code);
        result.whenComplete((_, _) -> {
            // Another thread completes it only if the loop has ended.
            if (loop().inEventLoop() && running-- >= settings.maxStreams()) {
                advanceLater();
            }
        });
        return result;
    }

    public void onAnswered() {
        hasResponded = true;
        cutShort = Math.max(0, cutShort - 1);
    }

    void onAnswered(Response response) {
        onAnswered();
        if (Fields.has(response.headers(), Fields.CONNECTION)
                && response.headers().contains("connection", "close")) {
            warn();
        }
    }

    @Override
    void onCutShort(Stream stream) {
        if (stream instanceof StreamService.Accepted it && !it.isStarted()) {
            spend(NoiseBudget.FRAME, "resets");
        } else {
            cutShort = Math.min(cutShort + 1, 2 * MAX_CUT_SHORT);
        }
    }

    @Override
    void onStreamClosed(Stream stream) {
        activeNanos = LoopAccess.LOOPS.recentNanoTime(loop());
    }

    @Override
    protected long checkDeadlines(long nowNanos) {
        if (nowNanos - lookedNanos >= RETRY_NANOS / 2) {
            cutShort = (int) Math.max(0, cutShort - FORGIVEN_PER_LOOK * (nowNanos - lookedNanos) / RETRY_NANOS);
            lookedNanos = nowNanos;
            released = waiting.size();
            hasReservations = false;
            int usualBytes = settings.responses().bytes();
            for (Stream stream : streams.snapshot()) {
                if (stream instanceof ServerStream exchange) {
                    hasReservations |= exchange.reserveLess(usualBytes);
                }
            }
        }
        long forService = acceptor == null ? Stream.NEVER : acceptor.checkDeadlines(nowNanos);
        long forPing = warned && !hasSaidLastWord() ? SHUTDOWN_PATIENCE_NANOS - (nowNanos - warnedNanos) : Stream.NEVER;
        long idle = settings.idleTimeout().toNanos();
        long forIdle = streams.size() > 0 ? idle : idle - (LoopAccess.LOOPS.recentNanoTime(loop()) - activeNanos);
        if (forPing <= 0) {
            sayLastWord(ErrorCode.NO_ERROR, "");
        } else if (forIdle <= 0) {
            close(CloseReason.of(
                    Kind.CLOSED, "the connection was idle for idleTimeout (" + settings.idleTimeout() + ")"));
        }
        return Math.min(Math.min(forPing, forIdle), Math.min(forService, hasReservations ? RETRY_NANOS : Stream.NEVER));
    }

    // The end

    @Override
    public void onDrain(Channel<Frame> channel) {
        warn();
    }

    /** The first GOAWAY refuses nothing. The answer to its ping comes behind the client's last request. */
    public void warn() {
        if (!warned && !hasSaidLastWord()) {
            warned = true;
            warnedNanos = clock();
            send(new Frame.GoAway(Integer.MAX_VALUE, ErrorCode.NO_ERROR, ""));
            send(new Frame.Ping(SHUTDOWN_PING, false));
            lookWithin(SHUTDOWN_PATIENCE_NANOS);
        }
    }

    @Override
    protected void onPing() {
        if (acceptor != null) {
            acceptor.onPing();
        }
    }

    @Override
    void onPingAck(long data) {
        if (warned && data == SHUTDOWN_PING) {
            sayLastWord(ErrorCode.NO_ERROR, "");
        }
    }

    @Override
    void onGoAway(Frame.GoAway frame) {
        peerLeaves = true;
    }

    @Override
    int lastProcessed() {
        return lastTaken;
    }

    @Override
    ProtocolError reopened(int id) {
        return id < lastSkip
                ? ProtocolError.of("the stream " + id + " is opened after a higher one")
                : super.reopened(id);
    }

    /** Requests that nobody could be answered for are not worth reading. */
    @Override
    protected void onConnectionLost(Channel<Frame> channel) {
        close();
    }
}
