package io.gyre.buffer;

import java.util.Objects;

/**
 * Reads one frame, from {@link Bytes#reader} or {@link ByteInput#readFrame}, and cannot go past its end. It copies nothing.
 * For one thread at a time.
 */
public final class ByteReader implements ByteInput {
    private final Bytes frame;
    private int position;

    ByteReader(Bytes frame) {
        this.frame = frame;
    }

    @Override
    public int size() {
        return frame.size() - position;
    }

    @Override
    public byte getByte(int index) {
        return frame.getByte(locate(index, Byte.BYTES));
    }

    @Override
    public short getShort(int index) {
        return frame.getShort(locate(index, Short.BYTES));
    }

    @Override
    public int getInt(int index) {
        return frame.getInt(locate(index, Integer.BYTES));
    }

    @Override
    public long getLong(int index) {
        return frame.getLong(locate(index, Long.BYTES));
    }

    @Override
    public int indexOf(byte value, int from, int to) {
        int found = frame.indexOf(value, locate(from, to - from), position + to);
        return found < 0 ? -1 : found - position;
    }

    @Override
    public ByteReader skip(int count) {
        position = locate(0, count) + count;
        return this;
    }

    /** The value is a {@link Bytes#slice slice} of the frame. */
    @Override
    public Bytes readBytes(int count) {
        int from = position;
        return frame.slice(from, skip(count).position);
    }

    private int locate(int index, int count) {
        return position + Objects.checkFromIndexSize(index, count, size());
    }
}
