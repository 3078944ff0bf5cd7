package io.gyre.http.internal.http2;

import io.gyre.buffer.Buffer;
import java.util.Arrays;

/** HPACK's Huffman code (RFC 7541, appendix B). It is canonical, so the lengths of the codes determine them. */
final class Huffman {
    private static final int[] LENGTHS =
            Arrays.stream("""
            13 23 28 28 28 28 28 28 28 24 30 28 28 30 28 28 28 28 28 28 28 28 30 28 28 28 28 28 28 28 28 28
             6 10 10 12 13  6  8 11 10 10  8 11  8  6  6  6  5  5  5  6  6  6  6  6  6  6  7  8 15  6 12 10
            13  6  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  7  8  7  8 13 19 13 14  6
            15  5  6  5  6  5  6  6  6  5  7  7  6  6  6  5  6  7  6  5  5  6  7  7  7  7  7 15 11 14 13 28
            20 22 20 20 22 22 22 23 22 23 23 23 23 23 24 23 24 24 22 23 24 23 23 23 23 21 22 23 22 23 23 24
            22 21 20 22 22 23 23 21 23 22 22 24 21 22 23 23 21 21 22 21 23 22 23 23 20 22 22 22 23 22 22 23
            26 26 20 19 22 23 22 25 26 26 26 27 27 26 24 25 19 21 26 27 27 26 27 24 21 21 26 26 28 27 27 27
            20 24 20 21 22 21 21 23 22 22 25 25 24 24 26 23 26 27 26 26 27 27 27 27 27 28 27 27 27 27 27 26
            30
            """.strip().split("\\s+")).mapToInt(Integer::parseInt).toArray();
    private static final int END_OF_STRING = 256;
    private static final int MIN_BITS = 5;
    private static final int MAX_BITS = 30;
    private static final int TABLE_BITS = 11;

    private static final int[] CODES = new int[LENGTHS.length];

    /** The symbols in the order of their codes. */
    private static final int[] SORTED = new int[LENGTHS.length];

    /** For each length, the first code that is past those of that length, and how many symbols come before it. */
    private static final int[] LIMITS = new int[MAX_BITS + 1];

    private static final int[] RANKS = new int[MAX_BITS + 1];

    /** By the next bits of the input: a code's length and, above its low byte, the symbol. 0 for a longer code. */
    private static final short[] TABLE = new short[1 << TABLE_BITS];

    static {
        int code = 0;
        int rank = 0;
        for (int bits = 1; bits <= MAX_BITS; bits++, code <<= 1) {
            for (int symbol = 0; symbol < LENGTHS.length; symbol++) {
                if (LENGTHS[symbol] == bits) {
                    if (bits <= TABLE_BITS) {
                        int free = TABLE_BITS - bits;
                        Arrays.fill(TABLE, code << free, (code + 1) << free, (short) (symbol << Byte.SIZE | bits));
                    }
                    SORTED[rank++] = symbol;
                    CODES[symbol] = code++;
                }
            }
            LIMITS[bits] = code;
            RANKS[bits] = rank;
        }
    }

    private Huffman() {}

    static int encodedSize(byte[] text, int from, int to) {
        long bits = 0;
        for (int i = from; i < to; i++) {
            bits += LENGTHS[text[i] & 0xff];
        }
        return Math.clamp((bits + Byte.SIZE - 1) / Byte.SIZE, 0, Integer.MAX_VALUE);
    }

    static void encode(byte[] text, int from, int to, Buffer out) {
        long pending = 0;
        int bits = 0;
        for (int i = from; i < to; i++) {
            int symbol = text[i] & 0xff;
            pending = pending << LENGTHS[symbol] | CODES[symbol];
            bits += LENGTHS[symbol];
            if (bits >= Integer.SIZE) {
                bits -= Integer.SIZE;
                out.writeInt((int) (pending >>> bits));
            }
        }
        // The padding is ones.
        pending = pending << Byte.SIZE | 0xff;
        for (; bits > 0; bits -= Byte.SIZE) {
            out.writeByte((int) (pending >>> bits));
        }
    }

    static int maxDecodedSize(int encodedSize) {
        return (int) ((long) encodedSize * Byte.SIZE / MIN_BITS);
    }

    /** Returns the index after the last byte that it has put in {@code text}. */
    static int decode(byte[] codes, int from, int to, byte[] text, int offset) {
        int end = offset;
        // The unread bits are at the top.
        long pending = 0;
        int bits = 0;
        for (int at = from; ; ) {
            if (bits < MAX_BITS) {
                for (; bits <= Long.SIZE - Byte.SIZE && at < to; bits += Byte.SIZE) {
                    pending |= (codes[at++] & 0xffL) << (Long.SIZE - Byte.SIZE - bits);
                }
            }
            int entry = TABLE[(int) (pending >>> (Long.SIZE - TABLE_BITS))];
            entry = entry != 0 ? entry : longCode(pending);
            int length = entry & 0xff;
            if (length > bits) {
                break;
            }
            if (entry >>> Byte.SIZE == END_OF_STRING) {
                throw ProtocolError.compression("a string holds the code for its end");
            }
            text[end++] = (byte) (entry >>> Byte.SIZE);
            pending <<= length;
            bits -= length;
        }
        if (bits >= Byte.SIZE || Long.numberOfLeadingZeros(~pending) < bits) {
            throw ProtocolError.compression("a string's padding is not up to seven ones");
        }
        return end;
    }

    private static int longCode(long pending) {
        int length = TABLE_BITS + 1;
        while (pending >>> (Long.SIZE - length) >= LIMITS[length]) {
            length++;
        }
        int code = (int) (pending >>> (Long.SIZE - length));
        return SORTED[RANKS[length] - (LIMITS[length] - code)] << Byte.SIZE | length;
    }
}
