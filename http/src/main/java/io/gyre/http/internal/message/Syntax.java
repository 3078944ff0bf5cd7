package io.gyre.http.internal.message;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.http.HttpException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.regex.Pattern;

/** HTTP's classes of characters, and scans that look at eight bytes at a time. */
public final class Syntax {
    /** A scan reads this far past the byte that stops it, so arrays that are scanned end with as many zeros. */
    public static final int PADDING = 2 * Long.BYTES;

    public static final short CRLF = '\r' << 8 | '\n';

    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;
    private static final long CASE_BITS = 0x2020202020202020L;
    private static final boolean[] TOKEN = table(Token.PUNCTUATION);
    private static final boolean[] NAME = table("-._~%!$&'()*+,;=");
    private static final Pattern LITERAL = Pattern.compile("\\[[\\w.~%!$&'()*+,;=:-]++](:\\d*+)?");
    private static final boolean[] AUTHORITY = table("-._~%!$&'()*+,;=:[]");

    private Syntax() {}

    /** The refusal of what breaks the syntax. */
    public static HttpException bad(String message) {
        return new HttpException(400, message);
    }

    public static boolean isToken(int character) {
        return character < TOKEN.length && TOKEN[character];
    }

    public static boolean isToken(String text) {
        boolean good = !text.isEmpty();
        for (int i = 0; i < text.length(); i++) {
            good &= isToken(text.charAt(i));
        }
        return good;
    }

    static boolean isInAuthority(int character) {
        return character < AUTHORITY.length && AUTHORITY[character];
    }

    /** Whether a field's value may hold the character. */
    public static boolean isText(int character) {
        return character >= ' ' ? character != 0x7f && character <= 0xff : character == '\t';
    }

    public static boolean isBlank(int character) {
        return character == ' ' || character == '\t';
    }

    public static int tokenEnd(byte[] bytes, int from) {
        int at = from;
        long others = 0;
        // Nearly all names are letters and dashes, and the first other byte is their colon.
        for (; others == 0; at += Long.BYTES) {
            long word = word(bytes, at);
            long lower = (word | CASE_BITS) & ~HIGH_BITS;
            long letters = (lower + (0x80 - 'a') * ONES) & ~(lower + (0x7f - 'z') * ONES);
            long notDashes = ((word & ~HIGH_BITS) ^ ('-' * ONES)) + 0x7f * ONES;
            others = ((~letters & notDashes) | word) & HIGH_BITS;
        }
        at += (Long.numberOfTrailingZeros(others) >>> 3) - Long.BYTES;
        while (bytes[at] != ':' && TOKEN[bytes[at] & 0xff]) {
            at++;
        }
        return at;
    }

    /** For a field's value, which a blank or a CR follows. */
    public static boolean isAuthority(byte[] bytes, int from, int to) {
        int at = from;
        while (NAME[bytes[at] & 0xff]) {
            at++;
        }
        if (bytes[at] == ':') {
            do {
                at++;
            } while (bytes[at] >= '0' && bytes[at] <= '9');
        }
        return at == to
                || (bytes[from] == '[' && LITERAL.matcher(text(bytes, from, to)).matches());
    }

    /** The index of the first byte that is DEL or below {@code least}. */
    public static int runEnd(byte[] bytes, int from, int least) {
        for (int at = from; ; at += 2 * Long.BYTES) {
            long first = flags(word(bytes, at), least);
            long second = flags(word(bytes, at + Long.BYTES), least);
            if (first != 0) {
                return at + (Long.numberOfTrailingZeros(first) >>> 3);
            }
            if (second != 0) {
                return at + Long.BYTES + (Long.numberOfTrailingZeros(second) >>> 3);
            }
        }
    }

    /** A borrow can flag a later byte wrongly, but never an earlier one. Bytes above 127 are not flagged. */
    private static long flags(long word, int least) {
        return ((word - least * ONES) | ((word ^ (0x7f * ONES)) - ONES)) & ~word & HIGH_BITS;
    }

    /** The index of the first byte that a field's value may not hold. */
    public static int textEnd(byte[] bytes, int from) {
        int stop = runEnd(bytes, from, ' ');
        while (bytes[stop] == '\t') {
            stop = runEnd(bytes, stop + 1, ' ');
        }
        return stop;
    }

    /** Eight bytes, the first in the lowest bits. */
    public static long word(byte[] bytes, int at) {
        return (long) WORD.get(bytes, at);
    }

    /** The word of a text of up to eight characters. */
    public static long word(String text) {
        return word(Arrays.copyOf(text.getBytes(US_ASCII), Long.BYTES), 0);
    }

    /** The word of the given number of bytes, with letters in lower case. Digits and dashes stay as they are. */
    public static long lowerWord(byte[] bytes, int at, int count) {
        return (word(bytes, at) | CASE_BITS) & (-1L >>> (Long.SIZE - Byte.SIZE * count));
    }

    public static boolean equalsIgnoreCase(byte[] bytes, int at, String text) {
        for (int i = 0; i < text.length(); i++) {
            if (lower(bytes[at + i]) != lower(text.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    @SuppressWarnings("deprecation") // it is right for ISO 8859-1, and small enough to be inlined
    public static String text(byte[] bytes, int from, int to) {
        return new String(bytes, 0, from, to - from);
    }

    /** As {@link #text}, without the blanks at either end. */
    public static String trimmed(byte[] bytes, int from, int to) {
        int start = from;
        int end = to;
        while (start < end && isBlank(bytes[start])) {
            start++;
        }
        while (end > start && isBlank(bytes[end - 1])) {
            end--;
        }
        return text(bytes, start, end);
    }

    private static int lower(int character) {
        return character >= 'A' && character <= 'Z' ? character | 0x20 : character;
    }

    private static boolean[] table(String punctuation) {
        boolean[] table = new boolean[256];
        for (char c = 0; c < 0x80; c++) {
            table[c] = Character.isLetterOrDigit(c) || punctuation.indexOf(c) >= 0;
        }
        return table;
    }
}
