package io.gyre.http.internal.client;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.compression.Compression;
import io.gyre.compression.Decoder;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodyViews;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Futures;
import io.gyre.http.internal.message.Producers;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;

/** Asks for compressed responses, and inflates them. A request that says what it accepts, or wants a range, is left alone. */
public final class Inflation {
    /** Past this much output, a collected body is inflated off the loop. */
    private static final int MAX_BYTES_ON_LOOP = 128 * 1024;

    private final List<Compression> formats;
    private final Headers accepted;
    private final int maxBodyBytes;

    // Apart, since a streamed body may be waiting for the memory that whole ones hold.
    private final Semaphore wholeTurns = new Semaphore(1, true);
    private final Semaphore streamedTurns = new Semaphore(1, true);

    @FunctionalInterface
    private interface Sink {
        /** May consume what has been inflated. Returns whether to go on. */
        boolean take(Buffer inflated) throws IOException;
    }

    public Inflation(List<Compression> formats, int maxBodyBytes) {
        this.formats = formats;
        this.maxBodyBytes = maxBodyBytes;
        accepted = Headers.of(
                "accept-encoding", formats.stream().map(Compression::coding).collect(Collectors.joining(", ")));
    }

    /** Whether a request leaves the choice of a coding to the client. */
    public static boolean appliesTo(Request request) {
        return !request.headers().contains("accept-encoding")
                && !request.headers().contains("range");
    }

    /** The request, asking for compression. */
    public Request ask(Request request) {
        return request.headers(Fields.concat(request.headers(), accepted));
    }

    /** Completes the future with the response, inflated if need be. */
    void deliver(Response response, CompletableFuture<Response> result, MemoryBudget budget) {
        try {
            inflate(response, result, budget);
        } catch (IOException | RuntimeException e) {
            result.completeExceptionally(e);
        }
    }

    private void inflate(Response response, CompletableFuture<Response> result, MemoryBudget budget)
            throws IOException {
        String named = response.header("content-encoding");
        String coding = "x-gzip".equalsIgnoreCase(named) ? Compression.GZIP.coding() : named;
        Body body = bodyOf(response);
        Compression format = coding == null
                        || body.length() == 0
                        || response.headers().all("content-encoding").size() > 1
                ? null
                : formats.stream()
                        .filter(it -> it.coding().equalsIgnoreCase(coding))
                        .findFirst()
                        .orElse(null);
        if (format == null) {
            give(response, result);
            return;
        }
        Response headed =
                response.headers(response.headers().without("content-encoding").without("content-length"));
        if (!(body instanceof Body.Whole)) {
            give(withBody(headed, new Body.Streamed(stream(body, format, budget))), result);
            return;
        }
        var small = new Buffer();
        try (Decoder decoder = format.decoder()) {
            if (run(
                    decoder,
                    new Buffer().write(body.bytes()),
                    small,
                    out -> out.size() <= Math.min(MAX_BYTES_ON_LOOP, maxBodyBytes))) {
                checkWhole(decoder);
                result.complete(withBody(headed, new Body.Whole(small.readBytes(small.size()), body.trailers())));
                return;
            }
        }
        // Its connection is free again, and must not bring in more of these than there is room for.
        budget.chargeClients(body.length());
        CompletableFuture<Bytes> large = stream(body, format, budget).stream().collect(maxBodyBytes);
        large.whenComplete((bytes, failure) -> {
            budget.chargeClients(-body.length());
            Throwable cause = failure == null ? null : Futures.causeOf(failure);
            var _ = cause == null
                    ? result.complete(withBody(headed, new Body.Whole(bytes, body.trailers())))
                    : result.completeExceptionally(
                            cause instanceof HttpException
                                    ? BadInputException.tooLarge("inflated, " + cause.getMessage())
                                    : cause);
        });
    }

    /** Completes the future, or lets the response go if nobody wants it any more. */
    static void give(Response response, CompletableFuture<Response> result) {
        if (!result.complete(response)) {
            bodyOf(response).cancel();
        }
    }

    private BodyPipe stream(Body body, Compression format, MemoryBudget budget) {
        return Producers.from(body, out -> {
            BodyPipe source = body.pipe();
            var in = new Buffer();
            var inflated = new Buffer();
            boolean empty = true;
            try (var turn = new InflationTurn(budget, body instanceof Body.Whole ? wholeTurns : streamedTurns, out)) {
                turn.await();
                try (Decoder decoder = format.decoder()) {
                    for (Bytes piece; (piece = BodyViews.await(source.next())) != null; empty = false) {
                        run(decoder, in.write(piece), inflated, made -> {
                            Producers.write(made, out);
                            turn.await();
                            return true;
                        });
                    }
                    if (!empty) {
                        checkWhole(decoder);
                    }
                }
            }
            return source.trailers();
        });
    }

    /** Returns false if the sink has stopped it. */
    private static boolean run(Decoder decoder, Buffer in, Buffer out, Sink sink) throws IOException {
        while (true) {
            int unread = in.size();
            int before = out.size();
            decoder.decode(in, out);
            if (in.size() == unread && out.size() == before) {
                return true;
            } else if (!sink.take(out)) {
                return false;
            }
        }
    }

    private static void checkWhole(Decoder decoder) throws BadInputException {
        if (!decoder.isFinished()) {
            throw BadInputException.truncated("the body ended inside its compressed stream");
        }
    }
}
