package io.gyre.http.internal.http2;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.expectsContinue;
import static io.gyre.http.internal.message.Messages.isConnect;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.isInterim;
import static io.gyre.http.internal.message.Messages.isSafe;
import static io.gyre.http.internal.message.Messages.mayHaveBody;
import static io.gyre.http.internal.message.Messages.maySwitch;
import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Futures;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** HTTP/2's side of one of a client's exchanges. */
final class ClientStream extends MessageStream implements Http2ClientSession.Outgoing {
    /** How long a request with {@code Expect} holds its body back from a server that ignores that. */
    private static final long CONTINUE_WAIT_NANOS = 1_000_000_000;

    private final Http2ClientSession client;
    private final ClientExchange exchange;

    /** That of an extended CONNECT. */
    private final @Nullable String protocol;

    private @Nullable Response head;

    /** When it began to wait: for its turn, for a 100, or for the response. */
    private long sinceNanos;

    private boolean holdsBody;

    ClientStream(Http2ClientSession client, ClientExchange exchange) {
        super(client);
        this.client = client;
        this.exchange = exchange;
        protocol = exchange.wishes.switcher() == null ? null : ExtendedConnect.protocolOf(exchange.request);
        sinceNanos = client.clock();
        exchange.response.onFailure(cause -> {
            if (!exchange.isOver()) {
                client.post(() -> reset(ErrorCode.CANCEL, cause));
            }
        });
    }

    @Override
    public boolean isSimple() {
        return bodyOf(exchange.request) instanceof Body.Whole && !maySwitch(exchange.request);
    }

    @Override
    public boolean isUpload() {
        return bodyOf(exchange.request) instanceof Body.Streamed;
    }

    @Override
    public boolean needsExtendedConnect() {
        return protocol != null;
    }

    @Override
    public void start() {
        Request request = exchange.request;
        Body body = bodyOf(request);
        boolean tunnel = protocol != null || isConnect(request);
        boolean empty = !tunnel && body.length() == 0 && !body.isChunked();
        long length = tunnel || (empty && isSafe(request)) ? Body.UNKNOWN : body.length();
        exchange.begun = true;
        sinceNanos = client.clock();
        sendHead(
                new Frame.RequestHead(
                        id,
                        protocol == null ? request : ExtendedConnect.fromUpgrade(request),
                        client.isSecure(),
                        protocol,
                        length,
                        empty),
                empty);
        exchange.sent |= tunnel;
        if (!empty && !tunnel) {
            holdsBody = true;
            if (expectsContinue(request)) {
                client.lookWithin(CONTINUE_WAIT_NANOS);
            } else {
                releaseBody();
            }
        }
    }

    private void releaseBody() {
        if (holdsBody) {
            holdsBody = false;
            sendBody(bodyOf(exchange.request));
        }
    }

    @Override
    protected void onSent() {
        exchange.sent = true;
        sinceNanos = client.loop().nanoTime() - client.carrier.waitedForMemoryNanos();
        if (isTunnel() && isReceiving() && !hasReader()) {
            reset(ErrorCode.CANCEL, null);
        }
    }

    @Override
    protected boolean hasHead() {
        return head != null;
    }

    @Override
    protected void onHead(FieldSection fields, boolean endsStream) {
        if (fields.isTooLarge()) {
            reset(
                    ErrorCode.CANCEL,
                    BadInputException.tooLarge(
                            "the header fields are longer than maxHeadBytes (" + client.settings.maxHeadBytes() + ")"));
            return;
        }
        Response response = fields.toResponse();
        if (isInterim(response)) {
            onInterim(response, endsStream);
            return;
        }
        head = response;
        client.keep(Fields.retainedBytes(response.headers(), null));
        client.noise.reward(1);
        Request request = exchange.request;
        if (response.status() < 300 && (protocol != null || isConnect(request))) {
            switchProtocols(protocol == null ? response : ExtendedConnect.asSwitch(response, request, protocol));
            return;
        }
        boolean bodiless = !mayHaveBody(response) || isHead(request);
        long length = bodiless ? 0 : fields.contentLength();
        expect(length);
        if (endsStream || length == 0) {
            collect(0);
        } else if (exchange.wishes.streams(length)) {
            var body = new Body.Streamed(stream(length));
            if (!exchange.response.complete(withBody(response, body))) {
                body.cancel();
            }
        } else if (length > client.settings.maxBodyBytes()) {
            refuse(Collector.tooLarge(client.settings.maxBodyBytes()));
        } else {
            collect(client.settings.maxBodyBytes());
        }
    }

    private void onInterim(Response interim, boolean endsStream) {
        if (endsStream) {
            throw ProtocolError.malformed(id, "an interim response ends its stream");
        }
        client.spend(NoiseBudget.FRAME, "interim responses");
        if (interim.status() == 100) {
            releaseBody();
        }
        if (exchange.wishes.onInterim() != null) {
            exchange.wishes.onInterim().accept(interim);
        }
    }

    private void switchProtocols(Response response) {
        var switcher = exchange.wishes.switcher();
        if (switcher == null) {
            reset(
                    ErrorCode.CANCEL,
                    new BadInputException("the server switched protocols, which only HttpClient.upgrade expects"));
            return;
        }
        Connection child = openChannel(
                stream(Body.UNKNOWN),
                beginTunnel(),
                pipeline -> pipeline.handle(new ChannelHandler<>() {
                    @Override
                    public void onOpen(Channel<Payload> channel) {
                        try {
                            switcher.accept(response, channel);
                            exchange.response.complete(response);
                        } catch (RuntimeException e) {
                            channel.abort(CloseReason.of(Kind.ABORTED, e));
                            exchange.response.completeExceptionally(Futures.causeOf(e));
                        }
                    }

                    @Override
                    public void onRead(Channel<Payload> channel, Buffer unread) {}
                }));
        child.closed()
                .thenAccept(reason -> exchange.response.completeExceptionally(new ChannelClosedException(reason)));
    }

    private void refuse(HttpException tooLarge) {
        reset(ErrorCode.CANCEL, BadInputException.tooLarge(String.valueOf(tooLarge.getMessage())));
    }

    @Override
    protected void onData(Bytes bytes, boolean last) {
        try {
            take(bytes);
        } catch (HttpException tooLarge) {
            refuse(tooLarge);
        }
    }

    @Override
    protected void onEnd(Headers trailers) {
        Response response = Objects.requireNonNull(head);
        if (isClosed()) {
            // The stream goes back first, so that the caller's next request finds it.
            exchange.end();
        }
        Body.Whole whole = endIncoming(trailers);
        if (whole != null) {
            exchange.response.complete(mayHaveBody(response) ? withBody(response, whole) : response);
        }
        if (!isTunnel() && !isClosed() && (holdsBody || response.status() >= 300 || maySwitch(exchange.request))) {
            // The server has answered without the body.
            bodyOf(exchange.request).cancel();
            reset(ErrorCode.CANCEL, null);
        }
    }

    @Override
    void onReaderGone() {
        if (isTunnel() ? !state.sends() : isReceiving()) {
            reset(ErrorCode.CANCEL, null);
        }
    }

    @Override
    ErrorCode breakOffCode() {
        return ErrorCode.CANCEL;
    }

    @Override
    protected void onClosed(@Nullable Throwable failure) {
        client.dequeue(this);
        if (head != null) {
            client.keep(-Fields.retainedBytes(head.headers(), null));
        }
        release(failure);
        if (failure == null || isTunnel()) {
            exchange.end();
            return;
        }
        boolean replayable = !(bodyOf(exchange.request) instanceof Body.Streamed(BodyPipe source) && source.hasBegun());
        if (head == null && replayable && failure instanceof StreamResetException reset && reset.isUnprocessed()) {
            exchange.begun = false;
            exchange.wentStale = true;
        } else if (id == 0 && failure instanceof ChannelClosedException) {
            exchange.wentStale = true;
        }
        exchange.fail(failure);
    }

    @Override
    protected long checkDeadlines(long nowNanos) {
        if (holdsBody && nowNanos - sinceNanos >= CONTINUE_WAIT_NANOS) {
            releaseBody();
        }
        long waited = head != null
                ? (isReceiving() ? silentNanos(nowNanos) : 0)
                : exchange.sent || id == 0 ? nowNanos - sinceNanos : 0;
        Duration timeout = client.settings.responseTimeout();
        if (waited >= timeout.toNanos()) {
            reset(
                    ErrorCode.CANCEL,
                    new TimeoutException("the server was silent for responseTimeout (" + timeout + ")"));
            return NEVER;
        }
        return holdsBody ? CONTINUE_WAIT_NANOS - (nowNanos - sinceNanos) : timeout.toNanos() - waited;
    }
}
