package io.gyre.linux;

import io.gyre.transport.Transport;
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

    /** A receive of more than this touches pages that small messages never do. */
    private static final int LARGE_BYTES = 8 * 1024;

    private static final long CALM_NANOS = 1_000_000_000;

    final LinuxTransport.Region memory;
    final int count;
    private final int bufferBytes;
    private final long entries;
    private final Kernel kernel;
    private int tail;

    /** Whether a large receive has come since {@link #trimIfCalm} last looked. It spares each one a clock read. */
    private boolean justFilled;

    /** Whether one has come since the pages were last given back. */
    private boolean filled;

    private long filledAtNanos;

    ReceiveBuffers(LinuxTransport owner, Ring ring, int count, int bufferBytes) throws IOException {
        kernel = owner.kernel;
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

    void noteReceived(int bytes) {
        justFilled |= bytes > LARGE_BYTES;
    }

    /**
     * Gives the pages back to the system once a burst is over, and returns how soon to call again. No completion may be
     * waiting, in the queue or behind it: the kernel writes only inside an enter, so the buffers then hold nothing.
     */
    long trimIfCalm() {
        if (!filled && !justFilled) {
            return Transport.FOREVER;
        }
        long now = System.nanoTime();
        filledAtNanos = justFilled ? now : filledAtNanos;
        justFilled = false;
        filled = now - filledAtNanos < CALM_NANOS;
        if (filled) {
            return CALM_NANOS - (now - filledAtNanos);
        }
        kernel.forget(memory.address(), offset(count));
        return Transport.FOREVER;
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
