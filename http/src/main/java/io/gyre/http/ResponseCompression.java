package io.gyre.http;

import static io.gyre.http.internal.message.Messages.PARTS;
import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.budgetOf;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.mayHaveBody;
import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.compression.Compression;
import io.gyre.compression.Encoder;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodyViews;
import io.gyre.http.internal.message.Charge;
import io.gyre.http.internal.message.Parameters;
import io.gyre.http.internal.message.Preferences;
import io.gyre.http.internal.message.Producers;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.transport.OpenFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A filter that compresses responses, as {@code Accept-Encoding} allows. Only short ones are compressed on the loop. Each piece
 * of a stream is sent as it comes. It is immutable, and any thread may call it.
 */
public final class ResponseCompression implements HttpFilter {
    private static final Pattern TEXT =
            Pattern.compile("text/.*|.*[+/](json|xml|yaml|javascript|x-ndjson|wasm)|font/(ttf|otf)|image/(x-icon|bmp)");

    /** gzip, for text, JSON, XML, JavaScript and the like. */
    public static final ResponseCompression DEFAULT =
            new ResponseCompression(List.of(Compression.GZIP), TEXT.asMatchPredicate());

    private static final int MIN_BYTES = 256;

    /** A thread, and the pieces that it works on. */
    private static final int WORK_BYTES = 72 * 1024;

    /** About a tenth of a millisecond's work. */
    private static final int MAX_BYTES_ON_LOOP = 16 * 1024;

    private static final int PIECE_BYTES = 32 * 1024;

    private final List<Compression> formats;
    private final Predicate<String> types;

    private ResponseCompression(List<Compression> formats, Predicate<String> types) {
        this.formats = formats;
        this.types = types;
    }

    /** This filter with other formats, the most preferred first. It throws if one lacks its library. */
    public ResponseCompression formats(Compression... preferred) {
        List.of(preferred).forEach(format -> format.encoder().close());
        return new ResponseCompression(List.of(preferred), types);
    }

    /** This filter for other media types, which the test gets in lower case and without parameters. */
    public ResponseCompression types(Predicate<String> which) {
        return new ResponseCompression(formats, Objects.requireNonNull(which, "which"));
    }

    @Override
    public Answer filter(Request request, Function<Request, Answer> next) {
        return next.apply(request).map(response -> change(request, response));
    }

    private Response change(Request request, Response response) {
        Headers headers = response.headers();
        if (response.status() == 304) {
            // It must have the validator that the client was given.
            Headers weak = withWeakTag(headers);
            boolean hasWeak = request.headers().contains("if-none-match", String.valueOf(weak.get("etag")));
            return response.headers(Preferences.varying(hasWeak ? weak : headers));
        }
        if (!isWorthIt(request, response)) {
            return response;
        }
        MemoryBudget budget = budgetOf(request);
        Body body = bodyOf(response);
        // A long body holds memory for as long as its client takes. Sent as it is, it needs next to none.
        Compression format = isShort(body) || budget.totalBytes() < budget.eighths(2)
                ? Preferences.choose(request.headers(), formats, Compression::coding)
                : null;
        if (format == null) {
            return response.headers(Preferences.varying(headers));
        }
        // Compressed bytes have no ranges, length or digest in common with the others.
        Response headed = response.headers(Preferences.varying(withWeakTag(headers))
                .without("content-length")
                .without("accept-ranges")
                .without("content-digest")
                .without("repr-digest")
                .with("content-encoding", format.coding()));
        return withBody(headed, body.length() == 0 ? body : compress(request, body, format));
    }

    private boolean isWorthIt(Request request, Response response) {
        String type = response.header("content-type");
        long length = bodyOf(response).length();
        return type != null
                && (length >= MIN_BYTES || length == Body.UNKNOWN || (length == 0 && isHead(request)))
                && mayHaveBody(response)
                && response.status() != 206
                && types.test(Parameters.typeOf(type))
                && !response.headers().contains("content-encoding")
                && !response.headers().contains("cache-control", "no-transform");
    }

    private static Headers withWeakTag(Headers headers) {
        String tag = headers.get("etag");
        return tag == null || tag.startsWith("W/")
                ? headers
                : headers.without("etag").with("etag", "W/" + tag);
    }

    private static boolean isShort(Body body) {
        return body instanceof Body.Whole && body.length() <= MAX_BYTES_ON_LOOP;
    }

    private static Body compress(Request request, Body body, Compression format) {
        if (isShort(body)) {
            try (Encoder encoder = format.encoder()) {
                var out = new Buffer();
                encoder.finish(new Buffer().write(body.bytes()), out);
                return new Body.Whole(out.readBytes(out.size()), body.trailers());
            }
        }
        MemoryBudget budget = budgetOf(request);
        Runnable release = reserve(request, budget);
        return new Body.Streamed(Producers.from(body, out -> {
            try (var work = new Work(format.encoder(), budget, out)) {
                return work.compress(body);
            } finally {
                release.run();
            }
        }));
    }

    /** Charges now for work that begins later, or all requests of a burst would find room. Returns what releases that. */
    private static Runnable reserve(Request request, MemoryBudget budget) {
        if (PARTS.contextOf(request) == null) {
            return () -> {};
        }
        var reserved = new AtomicLong(WORK_BYTES);
        Runnable release = () -> budget.charge(-reserved.getAndSet(0));
        budget.charge(WORK_BYTES);
        request.outcome().whenComplete((_, _) -> release.run());
        return release;
    }

    /** One body's compression, off the loop. What it holds is charged. */
    private static final class Work implements AutoCloseable {
        private final Encoder encoder;
        private final MemoryBudget budget;
        private final BodyPipe out;
        private final Charge charge;

        Work(Encoder encoder, MemoryBudget budget, BodyPipe out) {
            this.encoder = encoder;
            this.budget = budget;
            this.out = out;
            charge = new Charge(budget);
        }

        Headers compress(Body body) throws IOException {
            Headers trailers = switch (body) {
                case Body.File(FileRegion region) -> {
                    add(region);
                    yield Headers.NONE;
                }
                case Body.Whole(Bytes bytes, Headers last) -> {
                    budget.share(bytes, bytes.size());
                    try {
                        add(bytes, 0);
                    } finally {
                        budget.unshare(bytes, bytes.size());
                    }
                    yield last;
                }
                default -> {
                    BodyPipe source = body.pipe();
                    source.chargeTo(budget);
                    for (Bytes piece; (piece = BodyViews.await(source.next())) != null; ) {
                        add(piece, piece.size());
                    }
                    yield source.trailers();
                }
            };
            var end = new Buffer();
            encoder.finish(new Buffer(), end);
            Producers.write(end, out);
            return trailers;
        }

        /** A file on a disk is opened for each piece, so that slow clients hold no descriptors. */
        private void add(FileRegion region) throws IOException {
            try (var kept = new OpenFile(region)) {
                for (long at = 0; at < region.size(); at += PIECE_BYTES) {
                    send(encode(read(region.slice(at, Math.min(at + PIECE_BYTES, region.size())), kept)), 0);
                }
            }
        }

        private static Bytes read(FileRegion piece, OpenFile kept) throws IOException {
            try (var brief = new OpenFile(piece)) {
                return Bytes.copyOf((kept.isOnDisk() ? brief : kept)
                        .read(ByteBuffer.allocate((int) piece.size()), piece.position()));
            }
        }

        private void add(Bytes piece, int ownBytes) throws IOException {
            for (int at = 0; at < piece.size(); at += PIECE_BYTES) {
                send(encode(piece.slice(at, Math.min(at + PIECE_BYTES, piece.size()))), ownBytes);
            }
            charge.set(encoder.heldBytes());
        }

        private Buffer encode(Bytes piece) {
            var made = new Buffer();
            encoder.encode(new Buffer().write(piece), made);
            return made;
        }

        /** It may wait for the client, and meanwhile keeps nothing else but so much of the source. */
        private void send(Buffer made, int sourceBytes) throws IOException {
            charge.set(encoder.heldBytes() + sourceBytes);
            Producers.write(made, out);
        }

        @Override
        public void close() {
            encoder.close();
            charge.close();
        }
    }
}
