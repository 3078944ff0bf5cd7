package io.gyre.http.internal.http2;

import static io.gyre.http.internal.message.Messages.announcedLength;
import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.expectsContinue;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.isInterim;
import static io.gyre.http.internal.message.Messages.maySwitch;
import static io.gyre.http.internal.message.Messages.withBody;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.server.Answers;
import io.gyre.http.internal.server.PipeliningLimit;
import io.gyre.http.internal.server.ServerExchange;
import io.gyre.http.internal.server.ServerSettings;
import io.gyre.loop.EventLoop;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** HTTP/2's side of one exchange that is not answered at once. */
final class ServerStream extends MessageStream implements ServerExchange.Host, StreamService.Accepted {
    private static final Response CONTINUE = Response.of(100);

    /** What the stream itself takes on the heap, and a request that has yet to be started. */
    private static final int OWN_BYTES = 256;

    private final Http2ServerSession server;
    private final ServerExchange exchange;

    /** Null if its head was refused. */
    private @Nullable Request request;

    /** What the client sends after a CONNECT. */
    private @Nullable BodyPipe early;

    /** When a collected body falls too far behind the least rate. */
    private long dueNanos;

    /** Its share of the server's {@link PipeliningLimit}. */
    private int reservedBytes;

    private boolean started;
    private boolean awaitsContinue;
    private int status;

    ServerStream(Http2ServerSession server, @Nullable Request request) {
        super(server);
        this.server = server;
        this.request = request;
        exchange = new ServerExchange(server.settings, this, request);
        exchange.charge(OWN_BYTES + (request == null ? 0 : Fields.retainedBytes(request.headers(), null)));
    }

    /** Decides what becomes of the body, and when the handler runs. */
    @Override
    public void open() {
        Request head = Objects.requireNonNull(request);
        long length = announcedLength(head);
        ServerSettings settings = server.settings;
        if (maySwitch(head)) {
            early = stream(Body.UNKNOWN);
            if (!isReceiving()) {
                early.finish(Headers.NONE);
            }
        } else if (isReceiving()) {
            expect(length);
            awaitsContinue = expectsContinue(head);
            if (length != 0 && settings.streams(head)) {
                request = withBody(head, new Body.Streamed(stream(length)));
            } else if (length > settings.maxBodyBytes()) {
                throw Collector.tooLarge(settings.maxBodyBytes());
            } else {
                collect(settings.maxBodyBytes());
                dueNanos = server.clock() + settings.idleTimeout().toNanos();
                allowBody();
                return;
            }
        }
        server.enqueue(this);
    }

    @Override
    public void start() {
        start(null);
    }

    @Override
    public boolean isStarted() {
        return started;
    }

    boolean isAnswered() {
        return status != 0;
    }

    /** Runs the handler, unless that has been done and this is its answer. */
    void start(@Nullable Answer given) {
        Request whole = Objects.requireNonNull(request);
        started = true;
        exchange.start(whole, 0, given != null ? given : Answers.from(server.settings.handler(), whole));
        respond();
        if (!isClosed() && (!isAnswered() || isProducing())) {
            reservedBytes = server.reserve(isAnswered());
        }
    }

    /**
     * Time has passed, so its response is less likely to come at once. It keeps less of its reservation, and at most
     * so much. Returns whether it has any left.
     */
    boolean reserveLess(int mostBytes) {
        int less = Math.min(reservedBytes, mostBytes) / 8 * 7;
        reserveOnly(less < PipeliningLimit.MIN_RESPONSE_BYTES ? 0 : less);
        return reservedBytes > 0;
    }

    private void reserveOnly(int bytes) {
        server.settings.pipelining().release(reservedBytes - bytes);
        reservedBytes = bytes;
    }

    /** Answers with an error in place of whatever was to come; or resets, if it is too late for that. */
    void refuse(HttpException refusal, Throwable cause) {
        server.dequeue(this);
        started = true;
        awaitsContinue = false;
        failIncoming(cause);
        if (isAnswered()) {
            reset(isSending() || backlog != null ? ErrorCode.CANCEL : ErrorCode.NO_ERROR, cause);
        } else {
            exchange.refuse(Response.ofText(refusal.status(), refusal.getMessage() + "\n"));
            respond();
        }
    }

    @Override
    protected void onData(Bytes bytes, boolean last) {
        awaitsContinue = false;
        try {
            take(bytes);
        } catch (HttpException tooLarge) {
            refuse(tooLarge, tooLarge);
        }
        if (server.settings.minBodyRate() > 0) {
            dueNanos += SECONDS.toNanos(bytes.size()) / server.settings.minBodyRate();
        }
    }

    @Override
    protected void onEnd(Headers trailers) {
        awaitsContinue = false;
        Body.Whole whole = endIncoming(trailers);
        if (whole != null) {
            request = withBody(Objects.requireNonNull(request), whole);
            exchange.charge(whole.retainedBytes());
            server.enqueue(this);
        }
    }

    @Override
    void onFirstRead() {
        allowBody();
    }

    private void allowBody() {
        if (awaitsContinue && !isAnswered() && isSending()) {
            sendHead(server.headOf(id, CONTINUE, Body.UNKNOWN, false), false);
            restartSilence();
        }
        awaitsContinue = false;
    }

    @Override
    void onReaderGone() {
        if (!state.sends()) {
            reset(ErrorCode.NO_ERROR, null);
        }
    }

    @Override
    ErrorCode breakOffCode() {
        return ErrorCode.INTERNAL_ERROR;
    }

    private void respond() {
        while (exchange.isReady() && !isClosed()) {
            Answer answer = Objects.requireNonNull(exchange.poll());
            Response response = Answers.responseOf(answer);
            if (isInterim(response)) {
                sendHead(server.headOf(id, response, Body.UNKNOWN, false), false);
                continue;
            }
            if (bodyOf(response) instanceof Body.Streamed || answer instanceof Answers.Switch) {
                // The response may be made from the body, and a 100 cannot follow its head.
                awaitsContinue &= response.status() < 300;
                allowBody();
            }
            awaitsContinue = false;
            status = response.status();
            // What a source makes of a streamed body is charged only when it has come.
            reserveOnly(bodyOf(response) instanceof Body.Streamed ? reservedBytes : 0);
            server.onAnswered(response);
            exchange.releaseResponse();
            if (answer instanceof Answers.Switch it) {
                switchProtocols(response, it.pipeline());
            } else {
                sendResponse(response);
            }
        }
    }

    private void sendResponse(Response given) {
        Response response = given;
        if (early != null && given.status() < 300) {
            // To the client, any 2xx would say that the protocol has been switched.
            bodyOf(given).cancel();
            response = Response.ofText(501, "this target does not switch to that protocol\n");
        }
        boolean headOnly = request != null && isHead(request);
        Body body = bodyOf(response);
        boolean empty = headOnly || (body.length() == 0 && !body.isChunked());
        if (empty) {
            body.cancel();
        }
        sendHead(server.headOf(id, response, Http2ServerSession.lengthOf(response, headOnly), empty), empty);
        if (!empty) {
            sendBody(body);
        }
    }

    private void switchProtocols(Response response, Initializer pipeline) {
        BodyPipe in =
                early != null ? early : bodyOf(Objects.requireNonNull(request)).pipe();
        Response accepted = response.status() == 101 ? ExtendedConnect.fromSwitch(response) : response;
        sendHead(server.headOf(id, accepted, Body.UNKNOWN, false), false);
        openChannel(in, beginTunnel(), pipeline);
        exchange.end(0, true);
    }

    @Override
    protected void onSent() {
        exchange.end(writtenBytes(), true);
        if (isReceiving() && (!hasReader() || status >= 400)) {
            reset(ErrorCode.NO_ERROR, null);
        }
    }

    @Override
    protected void onClosed(@Nullable Throwable failure) {
        server.dequeue(this);
        reserveOnly(0);
        release(failure);
        exchange.end(writtenBytes(), false);
    }

    @Override
    protected long checkDeadlines(long nowNanos) {
        if (!isReceiving() || early != null || awaitsContinue) {
            return NEVER;
        }
        ServerSettings settings = server.settings;
        long idle = settings.idleTimeout().toNanos();
        long silent = silentNanos(nowNanos);
        if (!isWindowOpen()) {
            dueNanos = nowNanos + Math.max(dueNanos - nowNanos, idle);
        }
        long forRate = collectsWhole() && settings.minBodyRate() > 0 ? dueNanos - nowNanos : NEVER;
        if (silent >= idle || forRate <= 0) {
            String why = silent >= idle
                    ? "no more of the body came within idleTimeout (" + settings.idleTimeout() + ")"
                    : "the body came more slowly than minBodyRate (" + settings.minBodyRate() + " bytes a second)";
            refuse(new HttpException(408, why), new ChannelClosedException(CloseReason.of(Kind.TIMED_OUT, why)));
            return NEVER;
        }
        return Math.min(idle - silent, forRate);
    }

    @Override
    public EventLoop loop() {
        return server.loop();
    }

    @Override
    public void charge(long bytes) {
        server.charge(bytes);
    }

    @Override
    public CompletableFuture<Answer> offload(Executor executor, Callable<? extends Answer> code, long bytes) {
        return server.run(executor, bytes, code);
    }

    @Override
    public boolean post(Runnable change) {
        return server.post(() -> {
            change.run();
            respond();
        });
    }
}
