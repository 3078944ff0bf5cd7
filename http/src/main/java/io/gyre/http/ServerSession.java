package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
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

    private final HttpServer settings;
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

    ServerSession(HttpServer settings, ServerCodec codec) {
        this.settings = settings;
        this.codec = codec;
        codec.serve(this);
    }

    @Override
    public void onRead(Channel<Part> channel, Part part) {
        if (part instanceof Request request && turns.isEmpty() && request.announcedLength() == 0 && !draining) {
            Answer answer = Answers.from(settings.handler, request);
            if (answer instanceof Response response && isSimple(request, response)) {
                codec.answering(request, false);
                boolean written = channel.write(response);
                request.context().end(response.status(), bodyBytes(request, response), written);
                return;
            }
            addTurn(request, 0).exchange.start(request, request.headers().retainedBytes(null), answer);
        } else {
            take(part);
        }
        advance();
    }

    private static boolean isSimple(Request request, Response response) {
        return response.status() >= 200
                && !request.is(Request.CLOSES)
                && !response.headers().has(Fields.CONNECTION)
                && !response.content().isChunked()
                && !request.isConnect();
    }

    private static long bodyBytes(@Nullable Request request, Response response) {
        return request != null && request.isHead() ? 0 : response.content().length();
    }

    private void take(Part part) {
        try {
            switch (part) {
                case Request request when turns.isEmpty() -> begin(request, 0);
                case Request request -> {
                    int bytes = hasResponded
                            ? Math.max(settings.responses.bytes(), PipeliningLimit.MIN_RESPONSE_BYTES)
                            : PipeliningLimit.FIRST_RESPONSES_BYTES;
                    if (isShared(request)
                            && isShared(turns.getLast().exchange.request())
                            && settings.pipelining.tryReserve(bytes)) {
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
            fail(refusal.asFailure());
        }
    }

    /** Whether a request may be handled beside others. */
    private static boolean isShared(@Nullable Request request) {
        return request != null && request.isSafe() && request.announcedLength() == 0 && !request.maySwitch();
    }

    private Turn addTurn(@Nullable Request request, int reservedBytes) {
        turns.add(new Turn(new ServerExchange(settings, this, request), reservedBytes));
        return turns.getLast();
    }

    private void begin(Request request, int reservedBytes) {
        // Before there is a turn, since a failure outside a body takes one of its own.
        boolean streamed = request.announcedLength() != 0 && settings.streams(request);
        Request previous = turns.isEmpty() ? null : turns.getLast().exchange.request();
        ServerExchange exchange = addTurn(request, reservedBytes).exchange;
        if (request.announcedLength() == 0) {
            exchange.start(request, request.headers().retainedBytes(previous == null ? null : previous.headers()));
            return;
        }
        var body = new Upload(
                request,
                streamed,
                settings.maxBodyBytes,
                () -> post(() -> allowBody(request)),
                () -> post(() -> makeRoom(request)));
        upload = body;
        if (body.stream != null) {
            exchange.start(body.withBody(Headers.NONE), request.headers().retainedBytes(null));
        } else if (request.announcedLength() > settings.maxBodyBytes) {
            throw Collector.tooLarge(settings.maxBodyBytes);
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
                            whole.headers().retainedBytes(null)
                                    + whole.content().retainedBytes());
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
                || turns.size() >= settings.maxPipelined
                || (newest != null && (newest.maySwitch() || newest.is(Request.CLOSES)))
                || !codec.isWritable();
    }

    /** Does the next thing that can be done, and returns whether there was one. */
    private boolean step() {
        Turn turn = turns.peek();
        if (turn == null) {
            Request next = held;
            held = null;
            if (next != null) {
                take(next);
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
        if (exchange.isSwitching() && inputEnded && request != null && request.announcedLength() != 0) {
            // The body was dropped and too long, so its end was never found.
            exchange.refuse(Answers.forFailure(request, Collector.tooLarge(settings.maxBodyBytes)));
        }
        codec.answering(request, false);
        switch (exchange.poll()) {
            case Answers.Switch answer -> switchProtocols(Objects.requireNonNull(request), answer);
            case Response response
            when response.status() >= 200 ->
                respond(turn, response.with(response.content().forWire()));
            case Response interim when request != null && !request.is(Request.HTTP_1_0) -> codec.write(interim);
            case null, default -> {}
        }
        return true;
    }

    private void switchProtocols(Request request, Answers.Switch answer) {
        switched = true;
        boolean completed = codec.write(answer.response());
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
        BodyStream stream = response.content() instanceof Body.Streamed(BodyStream streamed) ? streamed : null;
        if (upload != null && upload.awaitsContinue && stream != null && response.status() < 300) {
            // The response may be made from the body, and a 100 cannot follow its head.
            sendContinue(upload);
        }
        boolean old = request != null && request.is(Request.HTTP_1_0);
        boolean unknown = response.content().length() == Request.UNKNOWN;
        last = request == null
                || request.is(Request.CLOSES)
                // What follows a refused CONNECT may have been meant for the tunnel.
                || request.isConnect()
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
        codec.write(response);
        if (stream != null && request != null && !request.isHead()) {
            sender = new BodySender(codec, stream, unknown && !old, this::advance);
        } else {
            response.content().cancel();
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
        codec.write(CONTINUE);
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
        settings.pipelining.release(turn.reservedBytes);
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
                + (held == null ? 0 : held.headers().retainedBytes(null))
                + (sender == null ? 0 : sender.heldBytes());
    }

    @Override
    public int spareBytes() {
        return upload == null ? 0 : upload.spareBytes();
    }
}
