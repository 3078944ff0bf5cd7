package io.gyre.http.internal.http2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.Syntax;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;

/**
 * Encodes one connection's header blocks. A field is looked up by its line as {@link Headers} has it, so one that has
 * been sent before is neither parsed nor put in lower case again.
 */
final class HpackEncoder {
    private static final int BUCKET_BITS = 5;
    private static final int INDEXED = 0x80;
    private static final int ADDED = 0x40;
    private static final int NEW_CAPACITY = 0x20;
    private static final int NEVER_ADDED = 0x10;
    private static final int NOT_ADDED = 0;

    /** Whoever shares the connection could guess a shorter cookie, and see from a block's size when that is right. */
    private static final int MIN_UNGUESSABLE_BYTES = 20;

    private static final Set<String> SECRET = Set.of("authorization", "proxy-authorization");
    private static final Set<String> SELDOM_REPEATED = Set.of(
            "age",
            "content-range",
            "etag",
            "if-modified-since",
            "if-none-match",
            "last-modified",
            "location",
            "range",
            "set-cookie");

    /** The fields that a frame's head stands for, or that HTTP/2 forbids. */
    private static final int LEFT_OUT =
            Fields.HOST | Fields.CONTENT_LENGTH | Fields.TRANSFER_ENCODING | Fields.CONNECTION | Fields.UPGRADE;

    /**
     * An entry of the table.
     *
     * @param pseudo the index of a pseudo-header's name, and then the key is its value; or 0, and the key is a line
     * @param older the number of the entry before it in its bucket
     */
    @SuppressWarnings("ArrayRecordComponent")
    private record Sent(int pseudo, byte[] key, int size, int older) implements DynamicTable.Entry {}

    private final DynamicTable<Sent> table = new DynamicTable<>();

    /** The number of each bucket's newest entry, from 1. Those that have been evicted are told by their age. */
    private final int[] buckets = new int[1 << BUCKET_BITS];

    /** The least capacity since the last block, or -1 if that has not changed. */
    private int leastCapacity = -1;

    /** The peer has said how large a table it keeps. */
    void limitTable(long bytes) {
        int capacity = (int) Math.min(bytes, DynamicTable.DEFAULT_CAPACITY);
        if (capacity != table.capacity()) {
            leastCapacity = leastCapacity < 0 ? capacity : Math.min(leastCapacity, capacity);
            table.resize(capacity);
        }
    }

    void beginBlock(Buffer out) {
        if (leastCapacity >= 0) {
            writeInteger(NEW_CAPACITY, 5, leastCapacity, out);
            if (table.capacity() != leastCapacity) {
                writeInteger(NEW_CAPACITY, 5, table.capacity(), out);
            }
            leastCapacity = -1;
        }
    }

    static void writeIndexed(int index, Buffer out) {
        writeInteger(INDEXED, 7, index, out);
    }

    /** Writes a field whose name has an index in the static table. */
    void writePseudo(int nameIndex, String value, boolean recurs, Buffer out) {
        byte[] key = value.getBytes(ISO_8859_1);
        int bucket = bucketOf(key, 0, key.length);
        if (!writeKnown(bucket, nameIndex, key, 0, key.length, out)) {
            int size = StaticTable.get(nameIndex).nameLength + key.length + DynamicTable.ENTRY_OVERHEAD;
            boolean adds = recurs && add(bucket, nameIndex, key, size);
            writeInteger(adds ? ADDED : NOT_ADDED, adds ? 6 : 4, nameIndex, out);
            writeString(key, 0, key.length, out);
        }
    }

    static void writeLiteral(String name, String value, Buffer out) {
        writeString(name, out.writeByte(NOT_ADDED));
        writeString(value, out);
    }

    static void writeContentLength(long length, Buffer out) {
        writeInteger(NOT_ADDED, 4, StaticTable.CONTENT_LENGTH, out);
        String digits = Long.toString(length);
        out.writeByte(digits.length());
        for (int i = 0; i < digits.length(); i++) {
            out.writeByte(digits.charAt(i));
        }
    }

    void write(Headers headers, Buffer out) {
        byte[] lines = Messages.PARTS.arrayOf(headers);
        for (int line = Messages.PARTS.startOf(headers), end; line < Messages.PARTS.endOf(headers); line = end + 2) {
            end = Syntax.textEnd(lines, line);
            int bucket = bucketOf(lines, line, end);
            if (!writeKnown(bucket, 0, lines, line, end, out)) {
                writeNew(bucket, lines, line, end, out);
            }
        }
    }

    private boolean writeKnown(int bucket, int pseudo, byte[] key, int from, int to, Buffer out) {
        for (int number = buckets[bucket], newer = 0; ; ) {
            int age = table.added() - number + 1;
            if (age <= newer || age > table.count()) {
                return false;
            }
            Sent entry = table.get(age);
            if (entry.pseudo == pseudo && Arrays.equals(entry.key, 0, entry.key.length, key, from, to)) {
                writeIndexed(StaticTable.SIZE + age, out);
                return true;
            }
            number = entry.older;
            newer = age;
        }
    }

    private void writeNew(int bucket, byte[] lines, int line, int end, Buffer out) {
        int colon = Syntax.tokenEnd(lines, line);
        if ((Fields.bitOf(lines, line, colon - line) & LEFT_OUT) != 0) {
            return;
        }
        int from = colon + 1;
        int to = end;
        while (Syntax.isBlank(lines[from])) {
            from++;
        }
        while (to > from && Syntax.isBlank(lines[to - 1])) {
            to--;
        }
        String name = Syntax.text(lines, line, colon).toLowerCase(Locale.ROOT);
        Field.Kind kind = Field.kindOf(name);
        if (kind == Field.Kind.HOP_BY_HOP
                || (kind == Field.Kind.TE && !Syntax.text(lines, from, to).equals("trailers"))) {
            return;
        }
        boolean secret = SECRET.contains(name) || (kind == Field.Kind.COOKIE && to - from < MIN_UNGUESSABLE_BYTES);
        int size = name.length() + to - from + DynamicTable.ENTRY_OVERHEAD;
        // A line that is mostly blanks would take far more memory than the table counts.
        boolean adds = !secret
                && end - line <= size
                && !SELDOM_REPEATED.contains(name)
                && add(bucket, 0, Arrays.copyOfRange(lines, line, end), size);
        int nameIndex = StaticTable.indexOf(name);
        writeInteger(adds ? ADDED : secret ? NEVER_ADDED : NOT_ADDED, adds ? 6 : 4, nameIndex, out);
        if (nameIndex == 0) {
            writeString(name, out);
        }
        writeString(lines, from, to, out);
    }

    /** Returns false if it would push out too much else. */
    private boolean add(int bucket, int pseudo, byte[] key, int size) {
        if (size > table.capacity() / 2) {
            return false;
        }
        table.add(new Sent(pseudo, key, size, buckets[bucket]));
        buckets[bucket] = table.added();
        return true;
    }

    private static int bucketOf(byte[] key, int from, int to) {
        long mix = to - from < Long.BYTES ? 0 : 31 * Syntax.word(key, from) + Syntax.word(key, to - Long.BYTES);
        return (int) (((mix + to - from) * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - BUCKET_BITS));
    }

    private static void writeString(String text, Buffer out) {
        writeString(text.getBytes(ISO_8859_1), 0, text.length(), out);
    }

    private static void writeString(byte[] text, int from, int to, Buffer out) {
        int coded = Huffman.encodedSize(text, from, to);
        if (coded < to - from) {
            writeInteger(0x80, 7, coded, out);
            Huffman.encode(text, from, to, out);
        } else {
            writeInteger(0, 7, to - from, out);
            out.write(text, from, to - from);
        }
    }

    private static void writeInteger(int flags, int prefixBits, int value, Buffer out) {
        int full = (1 << prefixBits) - 1;
        out.writeByte(flags | Math.min(value, full));
        for (int rest = value - full; rest >= 0; rest = rest < 0x80 ? -1 : rest >>> 7) {
            out.writeByte(rest < 0x80 ? rest : rest | 0x80);
        }
    }
}
