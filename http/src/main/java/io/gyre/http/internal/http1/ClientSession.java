package io.gyre.http.internal.http1;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.expectsContinue;
import static io.gyre.http.internal.message.Messages.isInterim;
import static io.gyre.http.internal.message.Messages.maySwitch;
import static io.gyre.http.internal.message.Messages.switches;
import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Stage;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Response;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodySender;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Futures;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.spi.stream.Sequencer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One client connection's exchanges. Requests are written in order, each as soon as the last has been sent, and
 * responses answer them in that order. It belongs to the loop. Events change the state, and {@link #advance} sends what
 * follows.
 */
final class ClientSession extends Stage<Part, Part, Void, ClientExchange>
        implements ClientExchange.Reusable, Sequencer {
    /** How long a request with {@code Expect} holds its body back from a server that ignores that. */
    private static final Duration CONTINUE_WAIT = Duration.ofSeconds(1);

    private static final Pattern KEEP_ALIVE_TIMEOUT = Pattern.compile("(?i)(?:^|[ ,])timeout *= *\"?(\\d{1,6})\\b");

    private final ClientCodec codec;
    private final int maxBodyBytes;
    private final Duration timeout;
    private final ArrayDeque<ClientExchange> unsent = new ArrayDeque<>(0);
    private final ArrayDeque<ClientExchange> unanswered = new ArrayDeque<>(2);

    @SuppressWarnings("NullAway.Init") // set when the connection opens
    private Channel<Part> wire;

    /** The exchange whose body is being sent, or with no sender is held back for a 100. */
    private @Nullable ClientExchange uploading;

    private @Nullable BodySender sender;

    // The response whose body is being read, and where that goes.
    private @Nullable Response head;
    private @Nullable Collector collected;
    private @Nullable BodyPipe stream;

    /** When the first unanswered exchange became that, or was sent if that was later. */
    private long sinceNanos;

    /** For how long the server keeps an idle connection, less a margin; or null if it has not said. */
    private @Nullable Duration keptAlive;

    private volatile boolean used;
    private boolean heard;
    private boolean alarmSet;
    private boolean draining;

    ClientSession(ClientCodec codec, int maxBodyBytes, Duration timeout) {
        this.codec = codec;
        this.maxBodyBytes = maxBodyBytes;
        this.timeout = timeout;
        codec.countMemoryOf(new HttpCodec.Session() {
            @Override
            public long heldBytes() {
                return (head == null ? 0 : Fields.retainedBytes(head.headers(), null))
                        + (collected == null ? 0 : collected.capacity())
                        + (stream == null ? 0 : stream.queuedBytes() + stream.gatheredBytes())
                        + (sender == null ? 0 : sender.heldBytes());
            }

            @Override
            public @Nullable BodyPipe stream() {
                return stream;
            }

            @Override
            public int spareBytes() {
                return collected == null ? 0 : collected.spareBytes();
            }
        });
    }

    @Override
    public boolean isUsed() {
        return used;
    }

    @Override
    public void onOpen(Channel<Part> channel) throws Exception {
        wire = channel;
        super.onOpen(channel);
    }

    @Override
    protected void onWrite(Channel<Part> channel, ClientExchange exchange) {
        exchange.taken = true;
        exchange.response.onFailure(_ -> {
            if (!exchange.isOver()) {
                Futures.onLoop(this, () -> giveUp(exchange));
            }
        });
        Body body = bodyOf(exchange.request);
        boolean first = uploading == null && unsent.isEmpty() && !expectsContinue(exchange.request) && !awaitsSwitch();
        if (first && body instanceof Body.Whole) {
            start(exchange);
            onWritten(exchange);
        } else if (first
                && unanswered.isEmpty()
                && body instanceof Body.Streamed(BodyPipe source)
                && source.isRelayable()) {
            unsent.add(exchange);
            advance();
        } else {
            unsent.add(exchange);
            Futures.onLoop(this, this::advance);
        }
    }

    /** The only way to be rid of a response is to end the connection, unless that has gone on to another caller. */
    private void giveUp(ClientExchange exchange) {
        if (!exchange.isOver()) {
            abort(CloseReason.of(Kind.ABORTED, "a request on it was cancelled"));
        }
    }

    private boolean awaitsSwitch() {
        return !unanswered.isEmpty() && maySwitch(unanswered.getLast().request);
    }

    private void start(ClientExchange exchange) {
        exchange.begun = true;
        unanswered.add(exchange);
        wire.write(new Part.RequestHead(exchange.request));
        if (!alarmSet) {
            lookAgainIn(timeout);
        }
    }

    private void onWritten(ClientExchange exchange) {
        // A head alone needs no receipt: the kernel's buffer hides more than that from us anyway.
        if (bodyOf(exchange.request).length() == 0 && wire.isWritable()) {
            onSent(exchange);
        } else {
            wire.drained().whenComplete((_, failure) -> {
                if (failure == null) {
                    onSent(exchange);
                }
                if (!unanswered.contains(exchange)) {
                    exchange.end();
                }
            });
        }
    }

    private void onSent(ClientExchange exchange) {
        exchange.sent = true;
        if (unanswered.peek() == exchange) {
            // A write can come late in a long turn, when the loop's recent time is stale.
            sinceNanos = connection().loop().nanoTime();
        }
    }

    private void advance() {
        try {
            while (isOpen() && step()) {}
        } catch (RuntimeException e) {
            Throwable cause = Futures.causeOf(e);
            breakOff(cause, CloseReason.of(Kind.ABORTED, cause));
        }
        if (draining && uploading == null && unanswered.isEmpty() && unsent.isEmpty()) {
            close();
        }
    }

    private boolean step() {
        if (uploading != null) {
            if (sender == null || !sender.send()) {
                return false;
            }
            ClientExchange sent = uploading;
            uploading = null;
            sender = null;
            if (unanswered.contains(sent)) {
                onWritten(sent);
            } else {
                sent.end();
            }
            return true;
        }
        ClientExchange next = awaitsSwitch() ? null : unsent.poll();
        if (next == null) {
            return false;
        }
        start(next);
        if (expectsContinue(next.request)) {
            uploading = next;
            lookAgainIn(Collections.min(List.of(CONTINUE_WAIT, timeout)));
        } else if (bodyOf(next.request) instanceof Body.Streamed) {
            uploading = next;
            sendBody(next);
        } else {
            onWritten(next);
        }
        return true;
    }

    private void sendBody(ClientExchange exchange) {
        Body body = bodyOf(exchange.request);
        if (body instanceof Body.Streamed(BodyPipe source)) {
            sender = BodyFraming.sender(wire, source, source.length() == Body.UNKNOWN, this::advance);
        } else {
            uploading = null;
            wire.write(new Part.HeldBody(body));
            onWritten(exchange);
        }
    }

    @Override
    public void onRead(Channel<Part> channel, Part part) {
        heard = true;
        try {
            switch (part) {
                case Part.ResponseHead(Response response) -> onHead(unanswered.getFirst(), response);
                case Part.Piece(Bytes bytes) -> onPiece(bytes);
                case Part.End(Headers trailers) -> finish(trailers);
                case Part.Failure failure
                when failure.kind() == Kind.TRUNCATED ->
                    breakOff(BadInputException.truncated(failure.message()), failure.reason());
                case Part.Failure failure -> breakOff(new BadInputException(failure.message()), failure.reason());
                default -> throw new IllegalArgumentException("a client does not read " + part);
            }
        } catch (HttpException tooLarge) {
            var cause = BadInputException.tooLarge(String.valueOf(tooLarge.getMessage()));
            breakOff(cause, cause.reason());
        }
        if (uploading != null || !unsent.isEmpty() || draining) {
            advance();
        }
    }

    private void onHead(ClientExchange exchange, Response response) {
        if (isInterim(response)) {
            if (response.status() == 100 && uploading == exchange && sender == null) {
                sendBody(exchange);
            }
            if (exchange.wishes.onInterim() != null) {
                exchange.wishes.onInterim().accept(response);
            }
            return;
        }
        if (switches(response, exchange.request)) {
            switchProtocols(exchange, response);
            return;
        }
        long length = codec.lastBodyLength();
        head = response;
        if (length == 0) {
            finish(Headers.NONE);
        } else if (exchange.wishes.streams(length)) {
            var body = new BodyPipe(Math.max(length, Body.UNKNOWN), null);
            body.allowRelay();
            stream = body;
            body.onCancel(() -> abortFor(body));
            if (!exchange.response.complete(withBody(response, new Body.Streamed(body)))) {
                body.cancel();
            }
        } else if (length > maxBodyBytes) {
            throw Collector.tooLarge(maxBodyBytes);
        } else {
            collected = new Collector(maxBodyBytes);
            codec.gatherBody();
        }
    }

    private void abortFor(BodyPipe cancelled) {
        Futures.onLoop(this, () -> {
            if (stream == cancelled) {
                abort(CloseReason.of(Kind.ABORTED, "a response's body was cancelled"));
            }
        });
    }

    private void switchProtocols(ClientExchange exchange, Response response) {
        var switcher = exchange.wishes.switcher();
        if (switcher == null || unanswered.size() > 1 || uploading != null) {
            var cause = new BadInputException("the server switched protocols, which only HttpClient.upgrade expects");
            breakOff(cause, cause.reason());
            return;
        }
        try {
            switcher.accept(response, this);
        } catch (RuntimeException e) {
            breakOff(Futures.causeOf(e), CloseReason.of(Kind.ABORTED, e));
            return;
        }
        exchange.switched = true;
        unanswered.clear();
        exchange.end();
        exchange.response.complete(response);
    }

    private void onPiece(Bytes piece) {
        if (collected != null) {
            collected.add(piece);
            return;
        }
        CompletableFuture<@Nullable Void> room = Objects.requireNonNull(stream).write(piece, codec.aheadBytes());
        if (!room.isDone()) {
            wire.pauseReading();
            room.whenComplete((_, _) -> wire.resumeReading());
        }
    }

    private void finish(Headers trailers) {
        ClientExchange exchange = unanswered.remove();
        Response whole = Objects.requireNonNull(head);
        whole = collected == null ? whole : withBody(whole, new Body.Whole(collected.bytes(), trailers));
        BodyPipe body = stream;
        head = null;
        collected = null;
        stream = null;
        used = true;
        heard = false;
        sinceNanos = LoopAccess.LOOPS.recentNanoTime(connection().loop());
        // A body that is all there has been written, but may still wait in the channel.
        boolean unsentBody = uploading != exchange
                && !exchange.sent
                && bodyOf(exchange.request).length() > 0;
        boolean refused = uploading == exchange
                ? sender == null || whole.status() >= 300
                : unsentBody && (whole.status() >= 300 || codec.closes());
        if (refused) {
            // The server has answered without the body, and cannot tell the rest of it from a next request.
            bodyOf(exchange.request).cancel();
            abort(CloseReason.of(Kind.ABORTED, "the server answered before the request's body was sent"));
        } else if (codec.closes()
                || (Fields.has(exchange.request.headers(), Fields.CONNECTION)
                        && exchange.request.headers().contains("connection", "close"))) {
            close();
        } else if (Fields.has(whole.headers(), Fields.CONNECTION)) {
            noteKeepAlive(whole.header("keep-alive"));
        }
        // The connection goes back first, so that the caller's next request finds it.
        if ((uploading != exchange && !unsentBody) || !isOpen()) {
            exchange.end();
        }
        if (body != null) {
            body.finish(trailers);
        }
        exchange.response.complete(whole);
    }

    /** An idle connection is closed a little before the server would, so that no request crosses its close. */
    private void noteKeepAlive(@Nullable String terms) {
        Matcher seconds = terms == null ? null : KEEP_ALIVE_TIMEOUT.matcher(terms);
        if (seconds != null && seconds.find()) {
            long millis = 1000 * Long.parseLong(seconds.group(1));
            keptAlive = Duration.ofMillis(Math.max(millis - 1000, millis / 2));
            lookAgainIn(Collections.min(List.of(keptAlive, timeout)));
        }
    }

    @Override
    public void onWritable(Channel<Part> channel) {
        advance();
    }

    @Override
    public void onDrain(Channel<Part> channel) {
        draining = true;
        advance();
    }

    @Override
    public void onEof(Channel<Part> channel) {
        var reason = CloseReason.of(Kind.PEER_CLOSED, "the server closed the connection before it answered");
        close();
        markStale();
        failAll(new ChannelClosedException(reason));
    }

    @Override
    protected void onAlarm(Channel<Part> channel) {
        alarmSet = false;
        if (uploading != null && sender == null && unanswered.peek() == uploading) {
            sendBody(uploading);
            advance();
        }
        if (keptAlive != null && unanswered.isEmpty() && unsent.isEmpty() && uploading == null) {
            Duration left = keptAlive.minus(Collections.min(List.of(ownSilence(), peerSilence())));
            if (left.isPositive()) {
                lookAgainIn(Collections.min(List.of(left, timeout)));
            } else {
                close(CloseReason.of(Kind.CLOSED, "the server's Keep-Alive timeout is nearly over"));
            }
        }
        if (unanswered.isEmpty() || !isOpen()) {
            return;
        }
        Duration waited = waited();
        if (waited.compareTo(timeout) < 0) {
            lookAgainIn(uploading != null && sender == null ? CONTINUE_WAIT : timeout.minus(waited));
        } else {
            var late = new TimeoutException("the server was silent for responseTimeout (" + timeout + ")");
            breakOff(late, CloseReason.of(Kind.TIMED_OUT, late));
        }
    }

    /**
     * How long the server has kept us waiting. Until it has the whole request, only {@code writeTimeout} bounds that.
     */
    private Duration waited() {
        if (head != null) {
            return peerSilence();
        }
        return Duration.ofNanos(unanswered.getFirst().sent ? connection().loop().nanoTime() - sinceNanos : 0);
    }

    @Override
    public void onClose(Channel<Part> channel, CloseReason reason) {
        if (reason.kind() == Kind.CONNECTION_LOST || reason.kind() == Kind.TRUNCATED) {
            markStale();
        }
        failAll(new ChannelClosedException(reason));
    }

    @Override
    protected void onRemove() {
        failAll(new ChannelClosedException(CloseReason.of(Kind.CLOSED, "the connection has switched protocols")));
    }

    private void markStale() {
        if (!unanswered.isEmpty()) {
            unanswered.getFirst().wentStale = used && !heard;
        }
    }

    private void breakOff(Throwable cause, CloseReason reason) {
        abort(reason);
        failAll(cause);
    }

    private void failAll(Throwable cause) {
        if (stream != null) {
            stream.fail(cause);
        }
        List<ClientExchange> failed = Stream.of(Stream.ofNullable(uploading), unanswered.stream(), unsent.stream())
                .flatMap(some -> some)
                .toList();
        unanswered.clear();
        unsent.clear();
        uploading = null;
        collected = null;
        failed.forEach(exchange -> exchange.fail(cause));
    }

    private void lookAgainIn(Duration delay) {
        alarmSet = true;
        setDeadline(delay);
    }
}
