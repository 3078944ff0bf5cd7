package io.gyre.http.internal.message;

import static io.gyre.http.internal.message.Messages.PARTS;

import io.gyre.buffer.Buffer;
import io.gyre.http.Headers;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The header fields that the protocol itself depends on, as bits, and what it does with {@link Headers}. */
public final class Fields {
    public static final int CONTENT_LENGTH = 1;
    public static final int TRANSFER_ENCODING = 1 << 1;
    public static final int CONNECTION = 1 << 2;
    public static final int HOST = 1 << 3;
    public static final int DATE = 1 << 4;
    public static final int EXPECT = 1 << 5;
    public static final int UPGRADE = 1 << 6;

    private static final long HOST_WORD = Syntax.word("host");
    private static final long DATE_WORD = Syntax.word("date");
    private static final long EXPECT_WORD = Syntax.word("expect");
    private static final long UPGRADE_WORD = Syntax.word("upgrade");
    private static final long CONNECTI = Syntax.word("connecti");
    private static final long NNECTION = Syntax.word("nnection");
    private static final long CONTENT = Syntax.word("content-");
    private static final long T_LENGTH = Syntax.word("t-length");

    private Fields() {}

    /** The bit of a name that is a token in a padded array, or 0. */
    public static int bitOf(byte[] bytes, int at, int length) {
        long first = Syntax.lowerWord(bytes, at, Math.min(length, Long.BYTES));
        return switch (length) {
            case 4 -> first == HOST_WORD ? HOST : first == DATE_WORD ? DATE : 0;
            case 6 -> first == EXPECT_WORD ? EXPECT : 0;
            case 7 -> first == UPGRADE_WORD ? UPGRADE : 0;
            case 10 -> first == CONNECTI && Syntax.lowerWord(bytes, at + 2, Long.BYTES) == NNECTION ? CONNECTION : 0;
            case 14 -> first == CONTENT && Syntax.lowerWord(bytes, at + 6, Long.BYTES) == T_LENGTH ? CONTENT_LENGTH : 0;
            case 17 -> Syntax.equalsIgnoreCase(bytes, at, "transfer-encoding") ? TRANSFER_ENCODING : 0;
            default -> 0;
        };
    }

    /** Whether any of the fields with the given bits is there. */
    public static boolean has(Headers headers, int bits) {
        return (PARTS.knownOf(headers) & bits) != 0;
    }

    /** The memory that they keep alive, unless that is also what {@code other} keeps. */
    public static int retainedBytes(Headers headers, @Nullable Headers other) {
        byte[] lines = PARTS.arrayOf(headers);
        return other != null && PARTS.arrayOf(other) == lines ? 0 : lines.length;
    }

    /** Without the fields that say where a body ends, which only an encoder may write. */
    public static Headers unframed(Headers headers) {
        return has(headers, CONTENT_LENGTH | TRANSFER_ENCODING)
                ? matching(
                        headers,
                        (at, length) ->
                                (bitOf(PARTS.arrayOf(headers), at, length) & (CONTENT_LENGTH | TRANSFER_ENCODING)) == 0)
                : headers;
    }

    public static Headers concat(Headers first, Headers second) {
        if (first.isEmpty() || second.isEmpty()) {
            return first.isEmpty() ? second : first;
        }
        int size = sizeOf(first) + sizeOf(second);
        byte[] both = new byte[size + Syntax.PADDING];
        System.arraycopy(PARTS.arrayOf(first), PARTS.startOf(first), both, 0, sizeOf(first));
        System.arraycopy(PARTS.arrayOf(second), PARTS.startOf(second), both, sizeOf(first), sizeOf(second));
        return PARTS.headers(both, 0, size, PARTS.knownOf(first) | PARTS.knownOf(second));
    }

    /** The fields whose names pass a test. */
    public static Headers matching(Headers headers, Predicate<String> test) {
        byte[] lines = PARTS.arrayOf(headers);
        return matching(headers, (at, length) -> test.test(Syntax.text(lines, at, at + length)));
    }

    /** A test of a name where it lies in the array of its fields. */
    @FunctionalInterface
    public interface NameTest {
        boolean passes(int at, int length);
    }

    /** As {@link #matching(Headers, Predicate)}, without a string for each name. */
    public static Headers matching(Headers headers, NameTest test) {
        byte[] lines = PARTS.arrayOf(headers);
        byte[] kept = new byte[sizeOf(headers) + Syntax.PADDING];
        int size = 0;
        int bits = 0;
        for (int line = PARTS.startOf(headers), next; line < PARTS.endOf(headers); line = next) {
            int colon = Syntax.tokenEnd(lines, line);
            next = Syntax.textEnd(lines, colon) + 2;
            if (test.passes(line, colon - line)) {
                System.arraycopy(lines, line, kept, size, next - line);
                size += next - line;
                bits |= bitOf(lines, line, colon - line);
            }
        }
        return PARTS.headers(kept, 0, size, bits);
    }

    /** Appends them as lines of HTTP/1.1. */
    public static void write(Headers headers, Buffer out) {
        out.write(PARTS.arrayOf(headers), PARTS.startOf(headers), sizeOf(headers));
    }

    private static int sizeOf(Headers headers) {
        return PARTS.endOf(headers) - PARTS.startOf(headers);
    }
}
