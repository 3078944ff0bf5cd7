package io.gyre.http.internal.http2;

import io.gyre.http.internal.message.Syntax;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decodes one connection's header blocks, which must all pass through it, in order. */
public final class HpackDecoder {
    /** What an entry takes on the heap beyond what the table counts. */
    private static final int HIDDEN_ENTRY_BYTES = 56;

    private static final int MAX_RECENT_BYTES = 64;

    private static final byte[] NOTHING = {};

    /** A field as it was coded. */
    @SuppressWarnings("ArrayRecordComponent")
    private record Literal(byte[] code, Field field) {}

    private final DynamicTable<Field> table = new DynamicTable<>();
    private final int maxCapacity;

    // The last path and the last other field that were not indexed. Many peers repeat those with each request.
    private @Nullable Literal recentPath;
    private @Nullable Literal recentOther;

    // The unread part of the current block.
    private byte[] block = NOTHING;
    private int at;

    /** {@code maxCapacity} is the size of table that the peer has been allowed. */
    public HpackDecoder(int maxCapacity) {
        this.maxCapacity = maxCapacity;
    }

    int tableBytes() {
        return table.size() + HIDDEN_ENTRY_BYTES * table.count();
    }

    /** Decodes a block. After a {@link ProtocolError}, which is the connection's, the table is of no more use. */
    public void decode(byte[] whole, Consumer<Field> fields) {
        block = whole;
        at = 0;
        while (at < whole.length && (whole[at] & 0xe0) == 0x20) {
            int capacity = readInteger(5);
            if (capacity > maxCapacity) {
                throw ProtocolError.compression("a table of " + capacity + " bytes is larger than was allowed");
            }
            table.resize(capacity);
        }
        while (at < whole.length) {
            int first = whole[at];
            if (first < 0) {
                fields.accept(lookUp(readInteger(7)));
            } else if (first >= 0x40) {
                Field field = readLiteral(readInteger(6));
                table.add(field);
                fields.accept(field);
            } else if (first < 0x10) {
                fields.accept(readUnindexed());
            } else if (first < 0x20) {
                fields.accept(readLiteral(readInteger(4)));
            } else {
                throw ProtocolError.compression("the table's size is changed after a field");
            }
        }
        block = NOTHING;
    }

    private Field lookUp(int index) {
        if (index == 0 || index - StaticTable.SIZE > table.count()) {
            throw ProtocolError.compression("the index " + index + " is in neither table");
        }
        return index <= StaticTable.SIZE ? StaticTable.get(index) : table.get(index - StaticTable.SIZE);
    }

    private Field readUnindexed() {
        int begin = at;
        int nameIndex = readInteger(4);
        boolean path = nameIndex != 0 && lookUp(nameIndex).kind == Field.Kind.PATH;
        Literal recent = path ? recentPath : recentOther;
        int end = recent == null ? 0 : Math.min(begin + recent.code.length, block.length);
        if (recent != null && Arrays.equals(block, begin, end, recent.code, 0, recent.code.length)) {
            at = end;
            return recent.field;
        }
        Field field = readLiteral(nameIndex);
        // The dynamic table's indexes change their meaning.
        if (nameIndex <= StaticTable.SIZE && at - begin <= MAX_RECENT_BYTES) {
            var literal = new Literal(Arrays.copyOfRange(block, begin, at), field);
            if (path) {
                recentPath = literal;
            } else {
                recentOther = literal;
            }
        }
        return field;
    }

    private Field readLiteral(int nameIndex) {
        Field namesake = nameIndex == 0 ? null : lookUp(nameIndex);
        int begin = at;
        int most = (namesake != null ? namesake.nameLength : skipString()) + skipString();
        at = begin;
        byte[] line = new byte[most + Field.PUNCTUATION_BYTES + Syntax.PADDING];
        int nameLength = namesake != null ? namesake.nameLength : readString(line, 0);
        if (namesake != null) {
            System.arraycopy(namesake.line, 0, line, 0, nameLength);
        }
        int valueEnd = readString(line, nameLength + 2);
        // Long codes leave most of the room unused, and a table must not keep that.
        byte[] fitted = most - valueEnd > Syntax.PADDING ? Arrays.copyOf(line, valueEnd + 2 + Syntax.PADDING) : line;
        return new Field(fitted, nameLength, valueEnd, namesake);
    }

    /** Returns the most that it can take when it is decoded. */
    private int skipString() {
        boolean coded = peek() < 0;
        int length = readInteger(7);
        if (length > block.length - at) {
            throw truncated();
        }
        at += length;
        return coded ? Huffman.maxDecodedSize(length) : length;
    }

    /** Returns the index after it. */
    private int readString(byte[] target, int offset) {
        boolean coded = peek() < 0;
        int length = readInteger(7);
        int from = at;
        at += length;
        if (coded) {
            return Huffman.decode(block, from, at, target, offset);
        }
        System.arraycopy(block, from, target, offset, length);
        return offset + length;
    }

    private int readInteger(int prefixBits) {
        int full = (1 << prefixBits) - 1;
        long value = block[at++] & full;
        for (int shift = 0, next = value == full ? -1 : 0; next < 0; shift += 7) {
            next = peek();
            at++;
            value += (next & 0x7fL) << shift;
            if (value > Integer.MAX_VALUE || shift > Integer.SIZE) {
                throw ProtocolError.compression("a number is too large");
            }
        }
        return (int) value;
    }

    private int peek() {
        if (at == block.length) {
            throw truncated();
        }
        return block[at];
    }

    private static ProtocolError truncated() {
        return ProtocolError.compression("a header block ends inside a field");
    }
}
