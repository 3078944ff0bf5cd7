package io.gyre.http.internal.http1;

import static io.gyre.http.internal.message.Messages.announcedLength;
import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.contextOf;
import static io.gyre.http.internal.message.Messages.hasFlag;
import static io.gyre.http.internal.message.Messages.isConnect;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.isSafe;
import static io.gyre.http.internal.message.Messages.maySwitch;
import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodySender;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Futures;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.server.Answers;
import io.gyre.http.internal.server.PipeliningLimit;
import io.gyre.http.internal.server.ServerExchange;
import io.gyre.http.internal.server.ServerSettings;
import io.gyre.loop.EventLoop;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * HTTP/1.1's side of one connection's exchanges: their order, their bodies' framing, and when the connection ends. It belongs to the loop.
 *
 * <p>A request that is answered at once passes straight through. Any other takes a {@link Turn}, and turns are written in order. Only safe requests without a body are handled side by side; any other waits until it is alone, as RFC 9112 asks. Events change the state, and {@link #advance} does what follows from it.
 */
final class ServerSession implements ChannelHandler<Part, Part>, ServerCodec.Reader, ServerExchange.Host {
    private static final Response CONTINUE = Response.of(100);

    /** An exchange's place in the order of responses. */
    private static final class Turn {
        final ServerExchange exchange;

        /** Its share of the server's {@link PipeliningLimit}. */
        final int reservedBytes;

        Part.@Nullable Failure failure;

        Turn(ServerExchange exchange, int reservedBytes) {
            this.exchange = exchange;
            this.reservedBytes = reservedBytes;
        }
    }

    private final ServerSettings settings;
    private final ServerCodec codec;
    private final ArrayDeque<Turn> turns = new ArrayDeque<>(0);

    /** A request that waits to be alone. Reading is paused meanwhile. */
    private @Nullable Request held;

    private @Nullable Upload upload;
    private @Nullable BodySender sender;

    /** Whether the response that has begun, or else the one that was just written, is the connection's last. */
    private boolean last;

    private boolean paused;
    private boolean inputEnded;
    private boolean draining;
    private boolean switched;
    private boolean hasResponded;

    ServerSession(ServerSettings settings, ServerCodec codec) {
        this.settings = settings;
        this.codec = codec;
        codec.serve(this);
    }

    @Override
    public void onRead(Channel<Part> channel, Part part) {
        if (part instanceof Part.RequestHead(Request request)
                && turns.isEmpty()
                && announcedLength(request) == 0
                && !draining) {
            Answer answer = Answers.from(settings.handler(), request);
            if (answer instanceof Response response && isSimple(request, response)) {
                codec.answering(request, false);
                boolean written = channel.write(new Part.ResponseHead(response));
                contextOf(request).end(response.status(), bodyBytes(request, response), written);
                return;
            }
            addTurn(request, 0).exchange.start(request, Fields.retainedBytes(request.headers(), null), answer);
        } else {
            take(part);
        }
        advance();
    }

    private static boolean isSimple(Request request, Response response) {
        return response.status() >= 200
                && !hasFlag(request, Messages.CLOSES)
                && !Fields.has(response.headers(), Fields.CONNECTION)
                && !bodyOf(response).isChunked()
                && !isConnect(request);
    }

    private static long bodyBytes(@Nullable Request request, Response response) {
        return request != null && isHead(request) ? 0 : bodyOf(response).length();
    }

    private void take(Part part) {
        try {
            switch (part) {
                case Part.RequestHead(Request request) when turns.isEmpty() -> begin(request, 0);
                case Part.RequestHead(Request request) -> {
                    int bytes = settings.expectedResponseBytes(hasResponded);
                    if (isShared(request)
                            && isShared(turns.getLast().exchange.request())
                            && settings.pipelining().tryReserve(bytes)) {
                        begin(request, bytes);
                    } else {
                        held = request;
                    }
                }
                case Part.Piece(Bytes bytes) -> {
                    if (!Objects.requireNonNull(upload).add(bytes, codec.aheadBytes())) {
                        stopReading();
                    }
                }
                case Part.End(Headers trailers) -> endUpload(trailers);
                case Part.Failure failure -> fail(failure);
                default -> throw new IllegalArgumentException("a server does not read " + part);
            }
        } catch (HttpException refusal) {
            fail(Part.Failure.of(refusal));
        }
    }

    /** Whether a request may be handled beside others. */
    private static boolean isShared(@Nullable Request request) {
        return request != null && isSafe(request) && announcedLength(request) == 0 && !maySwitch(request);
    }

    private Turn addTurn(@Nullable Request request, int reservedBytes) {
        turns.add(new Turn(new ServerExchange(settings, this, request), reservedBytes));
        return turns.getLast();
    }

    private void begin(Request request, int reservedBytes) {
        // Before there is a turn, since a failure outside a body takes one of its own.
        boolean streamed = announcedLength(request) != 0 && settings.streams(request);
        Request previous = turns.isEmpty() ? null : turns.getLast().exchange.request();
        ServerExchange exchange = addTurn(request, reservedBytes).exchange;
        if (announcedLength(request) == 0) {
            exchange.start(
                    request, Fields.retainedBytes(request.headers(), previous == null ? null : previous.headers()));
            return;
        }
        var body = new Upload(
                request,
                streamed,
                settings.maxBodyBytes(),
                () -> post(() -> allowBody(request)),
                () -> post(() -> makeRoom(request)));
        upload = body;
        if (body.stream != null) {
            exchange.start(body.withBody(Headers.NONE), Fields.retainedBytes(request.headers(), null));
        } else if (announcedLength(request) > settings.maxBodyBytes()) {
            throw Collector.tooLarge(settings.maxBodyBytes());
        } else {
            codec.collectBody();
            allowBody(request);
        }
    }

    private void allowBody(Request request) {
        if (upload != null
                && upload.request == request
                && upload.awaitsContinue
                && !turns.isEmpty()
                && !turns.getFirst().exchange.hasBegun()) {
            sendContinue(upload);
        }
    }

    private void makeRoom(Request request) {
        if (upload != null && upload.request == request) {
            upload.onRoom();
            codec.awaitBody();
        }
    }

    private void endUpload(Headers trailers) {
        Upload body = Objects.requireNonNull(upload);
        upload = null;
        if (body.stream != null) {
            if (!turns.isEmpty()) {
                turns.getFirst().exchange.charge(body.stream.queuedBytes());
            }
            body.stream.finish(trailers);
        } else {
            Request whole = body.withBody(trailers);
            turns.getFirst()
                    .exchange
                    .start(
                            whole,
                            Fields.retainedBytes(whole.headers(), null)
                                    + bodyOf(whole).retainedBytes());
        }
    }

    /** The failure takes the turn of the request that it spoils, or else one of its own. */
    private void fail(Part.Failure failure) {
        Upload body = upload;
        if (body != null && body.stream != null) {
            body.stream.fail(new ChannelClosedException(failure.reason()));
        }
        stopReading();
        if (body == null) {
            addTurn(null, 0);
        } else if (turns.isEmpty()) {
            codec.close(failure.reason());
            return;
        }
        turns.getLast().failure = failure;
        turns.getLast().exchange.refuse(Response.ofText(failure.status(), failure.message() + "\n"));
    }

    private void stopReading() {
        codec.stopDecoding();
        inputEnded = true;
        upload = null;
    }

    @Override
    public EventLoop loop() {
        return codec.loop();
    }

    @Override
    public void charge(long bytes) {
        codec.charge(bytes);
    }

    @Override
    public CompletableFuture<Answer> offload(Executor executor, Callable<? extends Answer> code, long bytes) {
        return codec.offload(executor, code, bytes + (upload == null ? 0 : upload.heldBytes()));
    }

    @Override
    public boolean post(Runnable change) {
        return Futures.onLoop(codec, () -> {
            change.run();
            advance();
        });
    }

    @Override
    public boolean runSoon(Runnable change) {
        if (turns.size() > 1 || held != null || upload != null) {
            return post(change);
        }
        change.run();
        advance();
        return true;
    }

    private void advance() {
        try {
            while (codec.isOpen() && !switched && step()) {}
        } catch (RuntimeException e) {
            // Only a body that breaks off gets here, and a clean close might pass it off as whole.
            Turn turn = turns.peek();
            codec.abort(turn != null && turn.failure != null ? turn.failure.reason() : CloseReason.of(Kind.ABORTED, e));
        }
        if (switched) {
            return;
        }
        if (turns.isEmpty() && (inputEnded || (draining && upload == null && !codec.awaitsRequest()))) {
            codec.close();
        }
        if (paused != mustPause()) {
            paused = !paused;
            if (paused) {
                codec.pauseReading();
            } else {
                codec.resumeReading();
            }
        }
        if (paused && upload == null && !codec.isOpen()) {
            // The connection was lost before these requests were read, and nothing will make room for more.
            codec.close();
        }
    }

    private boolean mustPause() {
        if (upload != null) {
            return upload.isFull();
        }
        Request newest = turns.isEmpty() ? null : turns.getLast().exchange.request();
        return held != null
                || turns.size() >= settings.maxPipelined()
                || (newest != null && (maySwitch(newest) || hasFlag(newest, Messages.CLOSES)))
                || !codec.isWritable();
    }

    /** Does the next thing that can be done, and returns whether there was one. */
    private boolean step() {
        Turn turn = turns.peek();
        if (turn == null) {
            Request next = held;
            held = null;
            if (next != null) {
                take(new Part.RequestHead(next));
            }
            return next != null;
        }
        if (sender != null) {
            if (!sender.send()) {
                return false;
            }
            long bytes = sender.sentBytes();
            sender = null;
            finish(bytes);
            return true;
        }
        ServerExchange exchange = turn.exchange;
        if (!exchange.isReady() || (turns.size() > 1 && !codec.isWritable() && turn.failure == null)) {
            return false;
        }
        Request request = exchange.request();
        if (exchange.isSwitching() && upload != null) {
            // The other protocol begins after the body.
            allowBody(upload.request);
            dropUnreadBody();
            return false;
        }
        if (exchange.isSwitching() && inputEnded && request != null && announcedLength(request) != 0) {
            // The body was dropped and too long, so its end was never found.
            exchange.refuse(Answers.forFailure(request, Collector.tooLarge(settings.maxBodyBytes())));
        }
        codec.answering(request, false);
        switch (exchange.poll()) {
            case Answers.Switch answer -> switchProtocols(Objects.requireNonNull(request), answer);
            case Response response
            when response.status() >= 200 ->
                respond(turn, withBody(response, bodyOf(response).forWire()));
            case Response interim
            when request != null && !hasFlag(request, Messages.HTTP_1_0) -> codec.write(new Part.ResponseHead(interim));
            case null, default -> {}
        }
        return true;
    }

    private void switchProtocols(Request request, Answers.Switch answer) {
        switched = true;
        boolean completed = codec.write(new Part.ResponseHead(answer.response()));
        try {
            codec.upgradeTo(answer.pipeline());
        } catch (RuntimeException e) {
            completed = false;
            Answers.forFailure(request, e);
            codec.abort(CloseReason.of(Kind.ERROR, e));
        }
        end(turns.remove(), 0, completed);
    }

    private void respond(Turn turn, Response response) {
        Request request = turn.exchange.request();
        BodyPipe stream = bodyOf(response) instanceof Body.Streamed(BodyPipe streamed) ? streamed : null;
        if (upload != null && upload.awaitsContinue && stream != null && response.status() < 300) {
            // The response may be made from the body, and a 100 cannot follow its head.
            sendContinue(upload);
        }
        boolean old = request != null && hasFlag(request, Messages.HTTP_1_0);
        boolean unknown = bodyOf(response).length() == Body.UNKNOWN;
        last = request == null
                || hasFlag(request, Messages.CLOSES)
                // What follows a refused CONNECT may have been meant for the tunnel.
                || isConnect(request)
                || turn.failure != null
                || response.headers().contains("connection", "close")
                || (old && unknown)
                || (upload != null && upload.awaitsContinue)
                || ((draining || inputEnded) && turns.size() == 1 && held == null);
        if (upload != null && upload.awaitsContinue) {
            // No 100 can come now, so any wait for the body is the client's doing.
            upload.awaitsContinue = false;
            codec.awaitBody();
        }
        codec.answering(request, last);
        codec.write(new Part.ResponseHead(response));
        if (stream != null && request != null && !isHead(request)) {
            sender = BodyFraming.sender(codec, stream, unknown && !old, this::advance);
        } else {
            bodyOf(response).cancel();
            if (response.status() >= 400 && upload != null && upload.stream != null) {
                // A reader that has given up would otherwise hold the next request back.
                upload.stream.cancel();
            }
            finish(bodyBytes(request, response));
        }
    }

    private void sendContinue(Upload body) {
        body.awaitsContinue = false;
        codec.answering(body.request, false);
        codec.write(new Part.ResponseHead(CONTINUE));
        codec.awaitBody();
    }

    private void finish(long bodyBytes) {
        Turn turn = turns.remove();
        hasResponded = true;
        end(turn, bodyBytes, true);
        dropUnreadBody();
        if (turn.failure != null) {
            codec.close(turn.failure.reason());
        } else if (last) {
            codec.close();
        }
    }

    private void end(Turn turn, long bodyBytes, boolean completed) {
        settings.pipelining().release(turn.reservedBytes);
        turn.exchange.end(bodyBytes, completed);
    }

    private void dropUnreadBody() {
        if (upload != null && upload.stream != null && !upload.stream.hasBegun()) {
            upload.stream.cancel();
        }
    }

    @Override
    public void onWritable(Channel<Part> channel) {
        advance();
    }

    @Override
    public void onEof(Channel<Part> channel) {
        inputEnded = true;
        codec.noteEof();
        advance();
    }

    @Override
    public void onDrain(Channel<Part> channel) {
        draining = true;
        advance();
    }

    @Override
    public void onClose(Channel<Part> channel, CloseReason reason) {
        if (upload != null && upload.stream != null) {
            upload.stream.fail(new ChannelClosedException(reason));
        }
        long sentBytes = sender == null ? 0 : sender.sentBytes();
        if (sender != null) {
            sender.cancel();
        }
        upload = null;
        held = null;
        for (; !turns.isEmpty(); sentBytes = 0) {
            end(turns.remove(), sentBytes, false);
        }
    }

    /** A handler may still get the body that it is reading, but nothing may wait for the response to move. */
    @Override
    public void onLostInsideBody() {
        if (sender != null) {
            sender.cancel();
        }
        advance();
    }

    @Override
    public boolean owesAnswer() {
        return !turns.isEmpty();
    }

    @Override
    public boolean isPaused() {
        return paused || (upload != null && upload.awaitsContinue);
    }

    @Override
    public long heldBytes() {
        return (upload == null ? 0 : upload.heldBytes())
                + (held == null ? 0 : Fields.retainedBytes(held.headers(), null))
                + (sender == null ? 0 : sender.heldBytes());
    }

    @Override
    public @Nullable BodyPipe stream() {
        return upload == null ? null : upload.stream;
    }

    @Override
    public int spareBytes() {
        return upload == null ? 0 : upload.spareBytes();
    }
}
