package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One connection's requests and answers. It belongs to the loop.
 *
 * <p>A request that is answered at once passes straight through. Any other takes a {@link Turn}, and turns are written
 * in order. Only safe requests without a body are handled side by side; any other waits until it is alone, as RFC 9112
 * asks. Events change the state, and {@link #advance} does what follows from it.
 */
final class ServerSession implements ChannelHandler<Part, Part>, ServerCodec.Reader {
    private static final Response CONTINUE = Response.of(100);
    private static final Response GONE = Response.of(503);

    /** What a request, a future and a turn take on the heap, beyond the head's text. */
    private static final int TURN_BYTES = 512;

    /** A future that nobody completes may have been dropped, and its request with it. */
    private static final Duration ABANDONED = Duration.ofSeconds(30);

    private static final class Turn {
        /** Null for the answer to a head that could not be read. */
        final @Nullable Request request;

        /** Null while it is awaited, and once its response has begun. */
        @Nullable
        Answer answer;

        boolean begun;
        Part.@Nullable Failure failure;

        /** What the channel is charged for it. */
        long charge;

        /** Its share of the server's {@link PipeliningLimit}. */
        long reservedBytes;

        /** The answer that is awaited. */
        @Nullable
        CompletionStage<? extends Answer> awaited;

        Turn(@Nullable Request request) {
            this.request = request;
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
            Answer answer = call(request);
            if (answer instanceof Response response && isSimple(request, response)) {
                codec.answering(request, false);
                channel.write(response);
                return;
            }
            turns.add(new Turn(request));
            charge(turns.getLast(), request.headers().retainedBytes(null));
            settle(channel, turns.getLast(), answer);
        } else {
            take(channel, part);
        }
        advance(channel);
    }

    private static boolean isSimple(Request request, Response response) {
        return response.status() >= 200
                && !request.is(Request.CLOSES)
                && !response.headers().has(Fields.CONNECTION)
                && !(response.content() instanceof Body.Streamed)
                && !request.isConnect();
    }

    private void take(Channel<Part> channel, Part part) {
        try {
            switch (part) {
                case Request request when turns.isEmpty() -> begin(channel, request, 0);
                case Request request -> {
                    int bytes = hasResponded
                            ? Math.max(settings.responses.bytes(), PipeliningLimit.MIN_RESPONSE_BYTES)
                            : PipeliningLimit.FIRST_RESPONSES_BYTES;
                    if (isShared(request)
                            && isShared(turns.getLast().request)
                            && settings.pipelining.tryReserve(bytes)) {
                        begin(channel, request, bytes);
                    } else {
                        held = request;
                    }
                }
                case Part.Piece(Bytes bytes) -> {
                    if (!Objects.requireNonNull(upload).add(bytes, codec.aheadBytes())) {
                        stopReading();
                    }
                }
                case Part.End(Headers trailers) -> endUpload(channel, trailers);
                case Part.Failure failure -> fail(channel, failure);
                default -> throw new IllegalArgumentException("a server does not read " + part);
            }
        } catch (HttpException refusal) {
            fail(channel, refusal.asFailure());
        }
    }

    /** Whether a request may be handled beside others. */
    private static boolean isShared(@Nullable Request request) {
        return request != null && request.isSafe() && request.announcedLength() == 0 && !request.maySwitch();
    }

    private void begin(Channel<Part> channel, Request request, int reservedBytes) {
        // Before there is a turn, since a failure outside a body takes one of its own.
        boolean streamed = request.announcedLength() != 0 && settings.streams(request);
        Request previous = turns.isEmpty() ? null : turns.getLast().request;
        var turn = new Turn(request);
        turn.reservedBytes = reservedBytes;
        turns.add(turn);
        if (request.announcedLength() == 0) {
            charge(turn, request.headers().retainedBytes(previous == null ? null : previous.headers()));
            settle(channel, turn, call(request));
            return;
        }
        var body = new Upload(
                request,
                streamed,
                settings.maxBodyBytes,
                () -> later(channel, () -> allowBody(channel, request)),
                () -> later(channel, () -> makeRoom(request)));
        upload = body;
        if (body.stream != null) {
            settle(channel, turn, call(body.withBody(Headers.NONE)));
        } else if (request.announcedLength() > settings.maxBodyBytes) {
            throw Collector.tooLarge(settings.maxBodyBytes);
        } else {
            codec.gatherBody();
            allowBody(channel, request);
        }
    }

    private void allowBody(Channel<Part> channel, Request request) {
        if (upload != null
                && upload.request == request
                && upload.awaitsContinue
                && !turns.isEmpty()
                && !turns.getFirst().begun) {
            upload.awaitsContinue = false;
            codec.answering(request, false);
            channel.write(CONTINUE);
            codec.awaitBody();
        }
    }

    private void makeRoom(Request request) {
        if (upload != null && upload.request == request) {
            upload.onRoom();
            codec.awaitBody();
        }
    }

    private void endUpload(Channel<Part> channel, Headers trailers) {
        Upload body = Objects.requireNonNull(upload);
        upload = null;
        Request whole = body.withBody(trailers);
        if (!turns.isEmpty()) {
            charge(
                    turns.getFirst(),
                    whole.headers().retainedBytes(null) + whole.content().retainedBytes());
        }
        if (body.stream != null) {
            body.stream.finish(trailers);
        } else {
            settle(channel, turns.getFirst(), call(whole));
        }
    }

    private void charge(Turn turn, long bytes) {
        turn.charge += TURN_BYTES + bytes;
        codec.charge(TURN_BYTES + bytes);
    }

    private void release(Turn turn) {
        codec.charge(-turn.charge);
        turn.charge = 0;
    }

    /** The failure takes the turn of the request that it spoils, or else one of its own. */
    private void fail(Channel<Part> channel, Part.Failure failure) {
        Upload body = upload;
        if (body != null && body.stream != null) {
            body.stream.fail(new ChannelClosedException(failure.reason()));
        }
        stopReading();
        if (body == null) {
            turns.add(new Turn(null));
        } else if (turns.isEmpty()) {
            channel.close(failure.reason());
            return;
        }
        Turn turn = turns.getLast();
        turn.failure = failure;
        if (!turn.begun) {
            Answers.cancel(turn.answer);
            turn.answer = Response.ofText(failure.status(), failure.message() + "\n");
        }
    }

    private void stopReading() {
        codec.stopDecoding();
        inputEnded = true;
        upload = null;
    }

    private Answer call(Request request) {
        try {
            return Objects.requireNonNull(settings.handler.handle(request), "the handler returned null");
        } catch (Throwable thrown) {
            return Answers.forFailure(request, thrown);
        }
    }

    /** Gives a turn its answer, now or when that comes. */
    private void settle(Channel<Part> channel, Turn turn, Answer answer) {
        turn.awaited = null;
        if (turn.failure != null || !channel.isOpen()) {
            Answers.cancel(answer);
        } else if (answer instanceof Answers.Later(CompletionStage<? extends Answer> future)) {
            await(channel, turn, future);
        } else if (answer instanceof Answers.Offloaded code) {
            // The task takes the charge over, since it may outlive the connection.
            long bytes = turn.charge + settings.responses.bytes() + (upload == null ? 0 : upload.heldBytes());
            release(turn);
            // Code that has waited for its turn need not run for a client that has left meanwhile.
            await(
                    channel,
                    turn,
                    codec.offload(
                            code.executor(),
                            () -> channel.isOpen() ? code.code().call() : GONE,
                            bytes));
        } else {
            turn.answer = answer;
            if (answer instanceof Response response && turn.request != null) {
                long bytes = response.content().retainedBytes();
                charge(turn, bytes + (turn.charge == 0 ? turn.request.headers().retainedBytes(null) : 0));
                settings.responses.note(bytes);
            }
        }
    }

    private void await(Channel<Part> channel, Turn turn, CompletionStage<? extends Answer> future) {
        Request request = upload != null && upload.stream != null
                ? upload.withBody(Headers.NONE)
                : Objects.requireNonNull(turn.request);
        turn.awaited = future;

        future.whenComplete((given, thrown) -> {
            Answer result = given != null
                    ? given
                    : Answers.forFailure(
                            request, thrown != null ? thrown : new NullPointerException("the answer is null"));
            if (!channel.isOpen() || !later(channel, () -> settle(channel, turn, result))) {
                Answers.cancel(result);
            }
        });
    }

    private boolean later(Channel<Part> channel, Runnable change) {
        return Futures.onLoop(channel, () -> {
            change.run();
            advance(channel);
        });
    }

    private void advance(Channel<Part> channel) {
        try {
            while (channel.isOpen() && !switched && step(channel)) {}
        } catch (RuntimeException e) {
            // Only a body that breaks off gets here, and a clean close might pass it off as whole.
            Turn turn = turns.peek();
            channel.abort(
                    turn != null && turn.failure != null ? turn.failure.reason() : CloseReason.of(Kind.ABORTED, e));
        }
        if (switched) {
            return;
        }
        if (turns.isEmpty() && (inputEnded || (draining && upload == null && !codec.awaitsRequest()))) {
            channel.close();
        }
        if (paused != mustPause(channel)) {
            paused = !paused;
            if (paused) {
                channel.pauseReading();
            } else {
                channel.resumeReading();
            }
        }
        if (paused && upload == null && !channel.isOpen()) {
            // The connection was lost before these requests were read, and nothing will make room for more.
            channel.close();
        }
    }

    private boolean mustPause(Channel<Part> channel) {
        if (upload != null) {
            return upload.isFull();
        }
        Request newest = turns.isEmpty() ? null : turns.getLast().request;
        return held != null
                || turns.size() >= settings.maxPipelined
                || (newest != null && (newest.maySwitch() || newest.is(Request.CLOSES)))
                || !channel.isWritable();
    }

    /** Does the next thing that can be done, and returns whether there was one. */
    private boolean step(Channel<Part> channel) {
        Turn turn = turns.peek();
        if (turn == null) {
            Request next = held;
            held = null;
            if (next != null) {
                take(channel, next);
            }
            return next != null;
        }
        if (sender != null) {
            if (!sender.send()) {
                return false;
            }
            sender = null;
            finish(channel, turn);
            return true;
        }
        Answer answer = turn.answer;
        if (answer == null || (turns.size() > 1 && !channel.isWritable() && turn.failure == null)) {
            return false;
        }
        if (answer instanceof Answers.Switch && upload != null) {
            // The other protocol begins after the body.
            allowBody(channel, upload.request);
            dropUnreadBody();
            return false;
        }
        turn.answer = null;
        write(channel, turn, answer);
        return true;
    }

    private void write(Channel<Part> channel, Turn turn, Answer answer) {
        Request request = turn.request;
        if (request == null) {
            respond(channel, turn, (Response) answer);
            return;
        }
        codec.answering(request, false);
        switch (answer) {
            case Answers.Interim(Response interim, Answer rest) -> {
                if (!request.is(Request.HTTP_1_0)) {
                    channel.write(interim);
                }
                settle(channel, turn, rest);
            }
            case Answers.Switch _
            when inputEnded && request.announcedLength() != 0 -> {
                // The body was dropped and too long, so its end was never found.
                turn.answer = Answers.forFailure(request, Collector.tooLarge(settings.maxBodyBytes));
            }
            case Answers.Switch(Response response, Initializer pipeline)
            when request.maySwitch() && response.switches(request) -> {
                switched = true;
                release(turn);
                channel.write(response);
                try {
                    channel.upgradeTo(pipeline);
                } catch (RuntimeException e) {
                    Answers.forFailure(request, e);
                    channel.abort(CloseReason.of(Kind.ERROR, e));
                }
            }
            case Response response
            when response.status() >= 200 && !response.switches(request) -> respond(channel, turn, response);
            default -> {
                Answers.cancel(answer);
                turn.answer = Answers.forFailure(
                        request,
                        new IllegalStateException("a 1xx needs Answer.interim; a 101 to a request with Upgrade,"
                                + " or a 2xx to a CONNECT, needs Answer.switching"));
            }
        }
    }

    private void respond(Channel<Part> channel, Turn turn, Response response) {
        Request request = turn.request;
        BodyStream stream = response.content() instanceof Body.Streamed(BodyStream streamed) ? streamed : null;
        if (request != null && stream != null && response.status() < 300) {
            // The response may be made from the body, and a 100 cannot follow its head.
            allowBody(channel, request);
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
        turn.begun = true;
        codec.answering(request, last);
        channel.write(response);
        if (stream != null && request != null && !request.isHead()) {
            sender = new BodySender(channel, stream, unknown && !old, () -> advance(channel));
        } else {
            response.content().cancel();
            if (response.status() >= 400 && upload != null && upload.stream != null) {
                // A reader that has given up would otherwise hold the next request back.
                upload.stream.cancel();
            }
            finish(channel, turn);
        }
    }

    private void finish(Channel<Part> channel, Turn turn) {
        release(turns.remove());
        settings.pipelining.release(turn.reservedBytes);
        hasResponded = true;
        dropUnreadBody();
        if (turn.failure != null) {
            channel.close(turn.failure.reason());
        } else if (last) {
            channel.close();
        }
    }

    private void dropUnreadBody() {
        if (upload != null && upload.stream != null && !upload.stream.hasBegun()) {
            upload.stream.cancel();
        }
    }

    @Override
    public void onWritable(Channel<Part> channel) {
        advance(channel);
    }

    @Override
    public void onEof(Channel<Part> channel) {
        inputEnded = true;
        advance(channel);
    }

    @Override
    public void onDrain(Channel<Part> channel) {
        draining = true;
        advance(channel);
    }

    @Override
    public void onClose(Channel<Part> channel, CloseReason reason) {
        if (upload != null && upload.stream != null) {
            upload.stream.fail(new ChannelClosedException(reason));
        }
        if (sender != null) {
            sender.cancel();
        }
        turns.forEach(turn -> abandon(channel, turn));
        turns.clear();
        upload = null;
        held = null;
    }

    /** What a pending answer may keep stays charged until that comes. */
    private void abandon(Channel<Part> channel, Turn turn) {
        Answers.cancel(turn.answer);
        PipeliningLimit limit = settings.pipelining;
        long reserved = turn.reservedBytes;
        if (turn.awaited == null) {
            limit.release(reserved);
            release(turn);
            return;
        }
        long bytes = turn.charge;
        ServerCodec account = codec;
        var over = new CompletableFuture<@Nullable Void>();
        over.thenRun(() -> limit.release(reserved));
        turn.awaited.whenComplete((_, _) -> over.complete(null));
        try {
            Timer timer = channel.loop().schedule(() -> over.complete(null), ABANDONED);
            over.thenRun(timer::cancel).thenRun(() -> Futures.onLoop(channel, () -> account.charge(-bytes)));
        } catch (RejectedExecutionException loopHasEnded) {
            // And its accounts with it.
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
