package io.gyre.linux;

import java.io.IOException;

/** The memory that a turn's batch of small reads goes into. A buffer is in use from one turn to the next. */
final class ReceiveBuffers {
    final LinuxTransport.Region memory;
    final int bufferBytes;

    /** A stack, so that a quiet loop touches only a few. */
    private final int[] free;

    private int freeCount;

    ReceiveBuffers(LinuxTransport owner, int count, int bufferBytes) throws IOException {
        this.bufferBytes = bufferBytes;
        memory = owner.allocate(offset(count));
        free = new int[count];
        for (int id = count - 1; id >= 0; id--) {
            giveBack(id);
        }
    }

    int offset(int id) {
        return id * bufferBytes;
    }

    boolean hasFree() {
        return freeCount > 0;
    }

    int take() {
        return free[--freeCount];
    }

    void giveBack(int id) {
        free[freeCount++] = id;
    }
}
