package io.gyre.http.internal.http1;

import static io.gyre.http.internal.message.Messages.announcedLength;
import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.describesOtherBody;
import static io.gyre.http.internal.message.Messages.hasFlag;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.isInterim;
import static io.gyre.http.internal.message.Messages.mayHaveBody;
import static io.gyre.http.internal.message.Messages.switches;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.http2.Session;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.DateLine;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.RequestContext;
import io.gyre.http.internal.message.StatusLines;
import io.gyre.http.internal.message.Syntax;
import io.gyre.http.internal.server.ServerSettings;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.stage.Detector;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Reads requests and writes responses, and keeps the deadlines for reading. It belongs to the loop. */
final class ServerCodec extends HttpCodec {
    private static final Bytes CLOSE = Bytes.of("connection: close\r\n");
    private static final Bytes KEEP_ALIVE = Bytes.of("connection: keep-alive\r\n");

    /** No request of HTTP/1.1 begins so. */
    private static final Bytes HTTP_2 = Bytes.of("PRI * HTTP/2");

    /** How long a shutdown waits for the first request of a connection, which is most likely on its way. */
    private static final Duration FIRST_REQUEST_GRACE = Duration.ofSeconds(1);

    /** What the codec must know of those that it reads for. */
    interface Reader extends Session {
        /** Whether the client is waiting for us. */
        boolean owesAnswer();

        boolean isPaused();

        /** The connection has been lost while a body is due. */
        void onLostInsideBody();
    }

    private final ServerSettings settings;

    /** Null once the connection is known to speak HTTP/1.1. */
    private Http1.@Nullable Successor successor;

    private @Nullable Reader reader;
    private @Nullable Connection connection;
    private @Nullable EventLoop loop;

    /** When the head that is awaited must have come, if one is. */
    private long headDueNanos;

    private boolean fresh = true;
    private boolean draining;

    /** When the client's EOF was first seen. */
    private long eofNanos;

    private boolean sawEof;

    /** For how long a collected body has been watched, as of the next alarm; or -1 if the body is not collected. */
    private long bodyWatchedNanos = -1;

    // What the next response answers.
    private @Nullable Request request;
    private boolean closing;

    ServerCodec(ServerSettings settings, Http1.@Nullable Successor successor) {
        super(new HeadReader(settings.maxTargetBytes(), settings.maxHeadBytes(), false));
        this.settings = settings;
        this.successor = successor;
    }

    void serve(Reader session) {
        reader = session;
        countMemoryOf(session);
    }

    void charge(long bytes) {
        chargeWork(bytes);
    }

    /** The body that is due will be collected, and must keep up the least rate. */
    void collectBody() {
        gatherBody();
        bodyWatchedNanos = 0;
    }

    /** The client sends no more. It may also have gone, so what it is owed must come within {@code idleTimeout}. */
    void noteEof() {
        if (!sawEof) {
            sawEof = true;
            eofNanos = loop().nanoTime();
            setAlarm(settings.idleTimeout());
        }
    }

    CompletableFuture<Answer> offload(Executor executor, Callable<? extends Answer> code, long bytes) {
        return offload(executor, bytes, code);
    }

    /** Requests that nobody could be answered for are not worth reading. */
    @Override
    protected void onConnectionLost(Channel<Payload> channel) {
        if (reader != null && isInsideBody()) {
            reader.onLostInsideBody();
        } else if (reader != null && (reader.isPaused() || reader.owesAnswer())) {
            close();
        }
    }

    /** Says what the next response is to, if that is known, and whether it is the last. */
    void answering(@Nullable Request answered, boolean last) {
        request = answered;
        closing = last;
    }

    /** Whether a request is on its way that a shutdown should wait for. */
    boolean awaitsRequest() {
        return fresh || heads.isInsideHead();
    }

    /** The server was the one to hold a body up, and now goes on, so its deadline counts from here. */
    void awaitBody() {
        setAlarm(settings.idleTimeout());
    }

    @Override
    public void onOpen(Channel<Payload> channel) throws Exception {
        connection = channel.connection();
        loop = connection.loop();
        awaitHead(settings.headTimeout());
        super.onOpen(channel);
    }

    @Override
    protected @Nullable Part decode(Buffer in) {
        if (successor != null) {
            Detector.Match preface = Detector.Match.prefix(HTTP_2, in);
            Initializer other = preface == Detector.Match.YES ? successor.of(connection(), settings) : null;
            if (other != null) {
                upgradeTo(other);
                return null;
            }
            successor = preface == Detector.Match.NOT_YET ? successor : null;
        }
        return super.decode(in);
    }

    @Override
    public void onDrain(Channel<Payload> channel) throws Exception {
        draining = true;
        if (fresh) {
            awaitHead(FIRST_REQUEST_GRACE);
        }
        super.onDrain(channel);
    }

    @Override
    @Nullable
    Part parseHead(HeadParser parser) {
        Request head = parser.request(connection == null ? null : new RequestContext(connection, now()));
        return head == null ? null : new Part.RequestHead(head);
    }

    @Override
    long bodyLength(Part head) {
        fresh = false;
        bodyWatchedNanos = -1;
        return announcedLength(((Part.RequestHead) head).request());
    }

    @Override
    void onSlowHead() {
        if (!fresh && loop != null) {
            awaitHead(settings.headTimeout());
        }
    }

    private void awaitHead(Duration timeout) {
        headDueNanos = now() + timeout.toNanos();
        setDeadline(timeout.compareTo(settings.idleTimeout()) < 0 ? timeout : settings.idleTimeout());
    }

    /** One alarm looks at the state now and then, so that requests cost it nothing. */
    @Override
    protected void onAlarm(Channel<Payload> channel) throws Exception {
        Reader session = Objects.requireNonNull(reader);
        Duration idle = settings.idleTimeout();
        Duration left;
        if (!isOpen()) {
            return;
        } else if (!isInsideBody() && heads.isInsideHead() && session.isPaused()) {
            // The rest may well have come.
            awaitHead(settings.headTimeout());
            return;
        } else if (!isInsideBody() && awaitsRequest()) {
            left = Duration.ofNanos(headDueNanos - Objects.requireNonNull(loop).nanoTime());
            if (!left.isPositive() && heads.isInsideHead()) {
                timeOut("the request's head did not come within headTimeout (" + settings.headTimeout() + ")");
            } else if (!left.isPositive()) {
                close(CloseReason.of(draining ? Kind.SHUTDOWN : Kind.TIMED_OUT, "no request came in time"));
            }
        } else if (isInsideBody() && !session.isPaused()) {
            left = idle.minus(peerSilence());
            if (!left.isPositive()) {
                timeOut("no more of the body came within idleTimeout (" + idle + ")");
            } else if (bodyWatchedNanos >= 0) {
                if (bodyBytesRead() < (bodyWatchedNanos - idle.toNanos()) / 1e9 * settings.minBodyRate()) {
                    timeOut("the body came more slowly than minBodyRate (" + settings.minBodyRate()
                            + " bytes a second)");
                    return;
                }
                bodyWatchedNanos += left.toNanos();
            }
        } else if (session.owesAnswer() && !isInsideBody() && hasPeerFinished()) {
            noteEof();
            left = idle.minus(Collections.min(List.of(ownSilence(), Duration.ofNanos(loop().nanoTime() - eofNanos))));
            if (!left.isPositive() && isWritable()) {
                abort(CloseReason.of(
                        Kind.TIMED_OUT,
                        "the client had finished, and no answer came within idleTimeout (" + idle + ")"));
            }
            left = left.isPositive() ? left : idle;
        } else if (session.owesAnswer()) {
            left = idle;
        } else {
            Duration silence = session.isPaused() || heads.isAfterEmptyLines()
                    ? ownSilence()
                    : Collections.min(List.of(ownSilence(), peerSilence()));
            left = idle.minus(silence);
            if (!left.isPositive()) {
                close(CloseReason.of(Kind.CLOSED, "the connection was idle for idleTimeout (" + idle + ")"));
            }
        }
        if (left.isPositive()) {
            setDeadline(left);
        }
    }

    private void timeOut(String message) throws Exception {
        stopDecoding();
        next().onRead(this, new Part.Failure(408, Kind.TIMED_OUT, message));
    }

    @Override
    void encodeHead(Part head, Buffer out) {
        Response response = ((Part.ResponseHead) head).response();
        Request asked = request;
        request = null;
        Headers headers = response.headers();
        Body body = bodyOf(response);
        boolean headOnly = asked != null ? isHead(asked) : heads.parser.isHead;
        boolean bodiless = !mayHaveBody(response) || (asked != null && switches(response, asked));
        boolean describes = describesOtherBody(response, headOnly);
        boolean dated = response.status() >= 200 && !Fields.has(headers, Fields.DATE);
        out.write(dated ? DateLine.at(now()).after(response.status()) : StatusLines.of(response.status()));
        Fields.write((describes ? headers.without("transfer-encoding") : Fields.unframed(headers)), out);
        boolean old = asked != null && hasFlag(asked, Messages.HTTP_1_0);
        if ((closing || old) && !isInterim(response)) {
            writeConnection(headers, out);
        }
        // An empty answer to a HEAD says nothing of what a GET would get.
        if (bodiless || describes || (headOnly && body.length() == 0) || (old && body.length() == Body.UNKNOWN)) {
            out.writeShort(Syntax.CRLF);
        } else {
            endHead(body.length(), out);
        }
        if (!bodiless && !headOnly) {
            endWith(body, out);
        }
    }

    private void writeConnection(Headers headers, Buffer out) {
        if (!Fields.has(headers, Fields.CONNECTION)
                || !headers.contains("connection", closing ? "close" : "keep-alive")) {
            out.write(closing ? CLOSE : KEEP_ALIVE);
        }
    }

    private long now() {
        return loop == null ? System.nanoTime() : LoopAccess.LOOPS.recentNanoTime(loop);
    }
}
