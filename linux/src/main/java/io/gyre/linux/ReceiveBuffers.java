package io.gyre.linux;

import java.io.IOException;

/**
 * The memory that a loop's sockets receive into. The kernel takes a buffer only when data arrives, so an idle
 * connection has none, and each is given back as soon as its bytes have been delivered.
 */
final class ReceiveBuffers {
    private static final int REGISTER_PBUF_RING = 22;
    private static final int UNREGISTER_PBUF_RING = 23;
    private static final int REGISTRATION_BYTES = 40;
    private static final int ENTRY_BYTES = 16;
    private static final int TAIL_OFFSET = 14;

    /** Most messages use only the start of a buffer. Staggering those keeps them from sharing one set of the cache. */
    private static final int STAGGER_BYTES = 256;

    final LinuxTransport.Region memory;
    final int count;
    private final int bufferBytes;
    private final long entries;
    private int tail;

    ReceiveBuffers(LinuxTransport owner, Ring ring, int count, int bufferBytes) throws IOException {
        this.count = count;
        this.bufferBytes = bufferBytes;
        entries = owner.map((long) ENTRY_BYTES * count, -1, 0);
        memory = owner.allocate(offset(count));
        long registration = owner.kernel.scratch;
        Memory.clear(registration, REGISTRATION_BYTES);
        Memory.putLong(registration, entries);
        Memory.putInt(registration + 8, count);
        Ring.checkSetup("io_uring_register", ring.register(REGISTER_PBUF_RING, registration));
        // From then on the kernel cannot pick a buffer, so they can be unmapped even if a receive is still armed.
        owner.onFree(() -> {
            Memory.clear(registration, REGISTRATION_BYTES);
            ring.register(UNREGISTER_PBUF_RING, registration);
        });
        for (int id = 0; id < count; id++) {
            giveBack(id);
        }
    }

    int offset(int id) {
        return id * (bufferBytes + STAGGER_BYTES);
    }

    /** The last two bytes of an entry stay untouched: those of the first are the ring's tail. */
    void giveBack(int id) {
        long entry = entries + (long) (tail++ & (count - 1)) * ENTRY_BYTES;
        Memory.putLong(entry, memory.address() + offset(id));
        Memory.putInt(entry + 8, bufferBytes);
        Memory.putShort(entry + 12, id);
        Memory.putShort(entries + TAIL_OFFSET, tail);
    }
}
