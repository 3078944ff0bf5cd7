package io.gyre.linux;

import io.gyre.spi.transport.Datagrams;
import java.nio.ByteBuffer;

/** An array of {@code mmsghdr}, each with its own address and a slot for any datagram. It belongs to the loop. */
final class MessageVector {
    private static final int HEADER_BYTES = 64;
    private static final int NAME_LENGTH = 8;
    private static final int CONTROL_LENGTH = 40;
    private static final int RESULT = 56;

    /** Each message's {@code iovec}, and after it its address and its control messages. */
    private static final int PARTS_BYTES = 128;

    private static final int NAME_IN_PARTS = 16;
    private static final int CONTROL_IN_PARTS = 48;

    /** Most datagrams use only the start of a slot. Staggering those keeps them from sharing one set of the cache. */
    private static final int STRIDE_BYTES = Datagrams.SLOT_BYTES + 256;

    final long headers;
    final ByteBuffer slots;

    private final long parts;

    MessageVector(LinuxTransport transport) throws Errno {
        headers = transport.map((long) Datagrams.BATCH * (HEADER_BYTES + PARTS_BYTES), -1, 0);
        parts = header(Datagrams.BATCH);
        LinuxTransport.Region region = transport.allocate(offset(Datagrams.BATCH));
        slots = region.bytes();
        for (int i = 0; i < Datagrams.BATCH; i++) {
            Kernel.putMessage(header(i), vector(i), 1, control(i), 0);
            Kernel.putVector(vector(i), region.address() + offset(i), 0);
            prepareToReceive(i);
        }
    }

    static int offset(int index) {
        return index * STRIDE_BYTES;
    }

    void prepareToReceive(int index) {
        prepare(index, Datagrams.SLOT_BYTES, SockAddr.V6_BYTES, PacketInfo.MAX_BYTES);
    }

    /** Sets the lengths of a message's bytes, address and control messages. The last two may be 0 for none. */
    void prepare(int index, int length, int nameLength, int controlLength) {
        Memory.putLong(header(index) + CONTROL_LENGTH, controlLength);
        Memory.putLong(header(index), nameLength == 0 ? 0 : name(index));
        Memory.putInt(nameLength(index), nameLength);
        Memory.putLong(vector(index) + Long.BYTES, length);
    }

    long name(int index) {
        return vector(index) + NAME_IN_PARTS;
    }

    long nameLength(int index) {
        return header(index) + NAME_LENGTH;
    }

    long control(int index) {
        return vector(index) + CONTROL_IN_PARTS;
    }

    int controlBytes(int index) {
        return Memory.getInt(header(index) + CONTROL_LENGTH);
    }

    int receivedBytes(int index) {
        return Memory.getInt(header(index) + RESULT);
    }

    private long header(int index) {
        return headers + (long) index * HEADER_BYTES;
    }

    private long vector(int index) {
        return parts + (long) index * PARTS_BYTES;
    }
}
