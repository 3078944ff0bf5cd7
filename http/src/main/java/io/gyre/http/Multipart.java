package io.gyre.http;

import static io.gyre.http.internal.message.Messages.budgetOf;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.internal.message.BodyViews;
import io.gyre.http.internal.message.Charge;
import io.gyre.http.internal.message.Parameters;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads a multipart body (RFC 7578), a part at a time and without keeping any. For one thread at a time. It waits for the
 * pieces of a streamed body, so read one of those in offloaded code. Whatever is malformed or past a limit is an
 * {@link HttpException}, which becomes the answer if the handler lets it pass.
 */
public final class Multipart {
    private static final Bytes LINE_END = Bytes.of("\r\n");
    private static final Bytes LAST = Bytes.of("--");
    private static final int MAX_BOUNDARY_LENGTH = 200;
    private static final int STEP_BYTES = 8 * 1024;
    private static final int MAX_HEAD_BYTES = 16 * 1024;
    private static final int MAX_TEXT_BYTES = 1024 * 1024;

    private static final int SMALL_PART_BYTES = 8 * 1024;

    private final MemoryBudget budget;
    private final BodyStream body;
    private final Bytes delimiter;

    /** The first delimiter may lack the line end before it. */
    private final Buffer in = new Buffer().write(LINE_END);

    private Bytes rest = Bytes.EMPTY;
    private int maxParts = 1000;
    private long maxBytes = 256L * 1024 * 1024;
    private int parts;
    private long readBytes;
    private boolean ended;

    /** So many of the first bytes are known to be content. */
    private int contentBytes;

    private Multipart(Request request, String boundary) {
        body = request.stream();
        budget = budgetOf(request);
        delimiter = Bytes.of("\r\n--" + boundary, ISO_8859_1);
    }

    /** A request's parts. It is a 415 if the request has another type. */
    public static Multipart of(Request request) {
        String type = Objects.requireNonNullElse(request.header("content-type"), "");
        if (!type.toLowerCase(Locale.ROOT).startsWith("multipart/")) {
            throw new HttpException(415, "the body must be multipart/form-data");
        }
        String boundary = Parameters.of(type).getOrDefault("boundary", "");
        if (boundary.isEmpty() || boundary.length() > MAX_BOUNDARY_LENGTH) {
            throw new HttpException(
                    400, "the content-type must have a boundary of 1 to " + MAX_BOUNDARY_LENGTH + " characters");
        }
        return new Multipart(request, boundary);
    }

    /** More parts get a 413. By default 1,000. */
    public Multipart maxParts(int count) {
        maxParts = Checks.atLeast("maxParts", count, 1);
        return this;
    }

    /** A longer body gets a 413. By default 256 MiB. */
    public Multipart maxBytes(long bytes) {
        maxBytes = Checks.atLeast("maxBytes", bytes, 1);
        return this;
    }

    /** The next part, or null after the last. What was not read of the one before is dropped. */
    public @Nullable Part next() throws IOException {
        if (ended) {
            return null;
        }
        for (int count; (count = content()) > 0; contentBytes = 0) {
            in.skip(count);
        }
        in.skip(delimiter.size());
        while (in.size() < LAST.size()) {
            fill();
        }
        if (in.startsWith(LAST)) {
            ended = true;
            while (fetch() != null) {}
            return null;
        }
        if (++parts > maxParts) {
            throw new HttpException(413, "the body has more than maxParts (" + maxParts + ")");
        }
        return new Part(readHead(), parts);
    }

    private Headers readHead() throws IOException {
        if (!readLine(MAX_HEAD_BYTES).isBlank()) {
            throw new HttpException(400, "a boundary is followed by other text");
        }
        Headers headers = Headers.NONE;
        int left = MAX_HEAD_BYTES;
        for (String line = readLine(left); !line.isEmpty(); line = readLine(left)) {
            // Each field copies those before it, so they are few.
            left -= Math.max(line.length(), MAX_HEAD_BYTES / 64);
            String[] field = line.split(":", 2);
            try {
                headers = headers.with(field.length < 2 ? "" : field[0], field[field.length - 1].trim());
            } catch (IllegalArgumentException e) {
                throw new HttpException(400, "a part has a malformed header field", e);
            }
        }
        return headers;
    }

    private String readLine(int most) throws IOException {
        int end;
        for (int from = 0; (end = in.indexOf(LINE_END, from)) < 0 && in.size() <= most; fill()) {
            from = Math.max(0, in.size() - 1);
        }
        if (end < 0 || end > most) {
            throw new HttpException(
                    413, "a part's header fields are too many, or longer than " + MAX_HEAD_BYTES + " bytes");
        }
        String line = in.readString(end, ISO_8859_1);
        in.skip(LINE_END.size());
        return line;
    }

    /** How many of the first bytes are content. It is 0 only at a delimiter. */
    private int content() throws IOException {
        while (contentBytes == 0) {
            int found = in.indexOf(delimiter, 0);
            if (found == 0) {
                return 0;
            }
            contentBytes = found > 0 ? found : Math.max(0, in.size() - delimiter.size() + 1);
            if (contentBytes == 0) {
                fill();
            }
        }
        return contentBytes;
    }

    private void fill() throws IOException {
        Bytes piece = rest.isEmpty() ? fetch() : rest;
        if (piece == null) {
            throw new HttpException(400, "the body ends before its last boundary");
        }
        int count = Math.min(piece.size(), STEP_BYTES);
        in.write(piece.slice(0, count));
        rest = piece.slice(count, piece.size());
    }

    private @Nullable Bytes fetch() throws IOException {
        Bytes piece = body.length() > maxBytes ? null : BodyViews.await(body.next());
        readBytes += piece == null ? 0 : piece.size();
        if (Math.max(readBytes, body.length()) > maxBytes) {
            throw new HttpException(413, "the body is longer than maxBytes (" + maxBytes + ")");
        }
        return piece;
    }

    /** A field or a file. Its content can be read once, until the next part is asked for. */
    public final class Part {
        private final Headers headers;
        private final int number;

        private Part(Headers headers, int number) {
            this.headers = headers;
            this.number = number;
        }

        /** Its header fields, such as {@code Content-Type}. */
        public Headers headers() {
            return headers;
        }

        /** The name of its field in the form, or the empty string. */
        public String name() {
            return Objects.requireNonNullElse(disposition("name"), "");
        }

        /**
         * The name of its file, without any folder or control character; or null if it is not a file. It is empty if the user
         * chose none, or it is only dots. The client chose it, so do not let it replace a file of yours.
         */
        public @Nullable String filename() {
            String sent = disposition("filename");
            return sent == null
                    ? null
                    : sent.substring(Math.max(sent.lastIndexOf('/'), sent.lastIndexOf('\\')) + 1)
                            .replaceAll("\\p{Cntrl}", "_")
                            .replaceFirst("^\\.+$", "");
        }

        /** Its content as UTF-8 text. More than 1 MiB gets a 413. */
        public String text() throws IOException {
            return bytes(MAX_TEXT_BYTES).text();
        }

        /** Its content. More than {@code most} gets a 413, and a long one a 503 while memory is short. */
        public Bytes bytes(int most) throws IOException {
            var all = new Buffer();
            try (var charge = new Charge(budget)) {
                for (int count; (count = nextBytes()) > 0; contentBytes = 0) {
                    if (count > most - all.size()) {
                        throw new HttpException(413, "a part is longer than " + most + " bytes");
                    } else if (all.size() > SMALL_PART_BYTES
                            && budget.totalBytes() - charge.bytes() > budget.eighths(3)) {
                        // Waiting would not help: nothing can take memory back from a handler whose peer has stalled.
                        throw new HttpException(503, "memory is too short to collect a long part");
                    }
                    all.write(in, count);
                    charge.set(all.capacity());
                }
                return all.readBytes(all.size());
            }
        }

        private int nextBytes() throws IOException {
            if (number != parts || ended) {
                throw new IllegalStateException("a part can be read only until the next is asked for");
            }
            return content();
        }

        /** Its content, as it comes. It need not be closed. */
        public InputStream inputStream() {
            return new InputStream() {
                @Override
                public int read() throws IOException {
                    byte[] one = new byte[1];
                    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
                }

                @Override
                public int read(byte[] target, int offset, int length) throws IOException {
                    int count = Math.min(length, nextBytes());
                    in.read(target, offset, count);
                    contentBytes -= count;
                    return count == 0 && length > 0 ? -1 : count;
                }
            };
        }

        /** Browsers and curl send UTF-8, with these three escapes. */
        private @Nullable String disposition(String parameter) {
            String sent = Parameters.of(Objects.requireNonNullElse(headers.get("content-disposition"), ""))
                    .get(parameter);
            return sent == null
                    ? null
                    : new String(sent.getBytes(ISO_8859_1), UTF_8)
                            .replace("%22", "\"")
                            .replace("%0D", "\r")
                            .replace("%0A", "\n");
        }
    }
}
