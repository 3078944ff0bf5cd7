package io.gyre.grpc.internal.call;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.grpc.InternalMetadata;
import io.grpc.Metadata;
import io.grpc.Status;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.Syntax;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes metadata of a connection's fields. Most are the same from one call to the next, and those are split only once.
 * For one thread at a time.
 */
public final class MetadataReader {
    private static final int RECENT_LINES = 12;
    private static final int MAX_RECENT_BYTES = 128;

    /** Metadata never gives the arrays of a text value away, so calls can share them. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Line(byte[] whole, byte[] name, byte[] value, boolean hidden, boolean binary) {
        static Line at(byte[] lines, int from) {
            int colon = Syntax.tokenEnd(lines, from);
            int end = Syntax.textEnd(lines, colon);
            String name = Syntax.text(lines, from, colon);
            byte[] bytes = Arrays.copyOfRange(lines, from, colon);
            return new Line(
                    Arrays.copyOfRange(lines, from, end + 2),
                    bytes,
                    Arrays.copyOfRange(lines, colon + 2, end),
                    name.equals("host") || name.equals("te"),
                    MetadataFields.isBinary(bytes));
        }

        boolean isAt(byte[] lines, int from) {
            return Arrays.equals(lines, from, Math.min(from + whole.length, lines.length), whole, 0, whole.length);
        }
    }

    /** By their places in the last head. */
    private final @Nullable Line[] recent = new Line[RECENT_LINES];

    /**
     * All of HTTP/2's fields, whose names are in lower case, but {@code host} and {@code te}.
     *
     * @throws StatusRuntimeException if a binary value is not Base64
     */
    public Metadata read(Headers headers) {
        byte[] lines = Messages.PARTS.arrayOf(headers);
        List<byte[]> parts = new ArrayList<>(RECENT_LINES);
        for (int at = Messages.PARTS.startOf(headers), place = 0; at < Messages.PARTS.endOf(headers); place++) {
            Line line = lineAt(lines, at, place);
            at += line.whole.length;
            if (line.binary) {
                for (String value : new String(line.value, US_ASCII).split(",", -1)) {
                    parts.add(line.name);
                    parts.add(decode(value.trim(), line.name));
                }
            } else if (!line.hidden) {
                parts.add(line.name);
                parts.add(line.value);
            }
        }
        return InternalMetadata.newMetadata(parts.toArray(new byte[0][]));
    }

    private Line lineAt(byte[] lines, int at, int place) {
        Line line = place < RECENT_LINES ? recent[place] : null;
        if (line == null || !line.isAt(lines, at)) {
            line = Line.at(lines, at);
            if (place < RECENT_LINES && line.whole.length <= MAX_RECENT_BYTES) {
                recent[place] = line;
            }
        }
        return line;
    }

    private static byte[] decode(String base64, byte[] name) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw Status.INTERNAL
                    .withDescription("the value of " + new String(name, US_ASCII) + " is not Base64")
                    .asRuntimeException();
        }
    }
}
