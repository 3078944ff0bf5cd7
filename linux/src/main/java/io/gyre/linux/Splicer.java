package io.gyre.linux;

import io.gyre.spi.transport.Stream;

/**
 * Moves bytes from one socket to another inside the kernel, through the loop's one pipe. That is empty between any two
 * calls of {@link #fill}: what the target does not take is read back at once, so bytes cannot reach another connection.
 */
final class Splicer {
    /** Below this, two copies cost less. */
    static final int MIN_BYTES = 32 * 1024;

    private static final int F_SETPIPE_SZ = 1031;
    private static final int SPLICE_F_NONBLOCK = 2;

    private final LinuxTransport transport;
    private final Kernel kernel;
    private int exit = -1;
    private int entrance = -1;
    private boolean refused;

    Splicer(LinuxTransport transport) {
        this.transport = transport;
        kernel = transport.kernel;
    }

    /** Opens the pipe on first use. Descriptors may be short for a time, and a sandbox may refuse the call for good. */
    boolean isAvailable() {
        if (exit < 0
                && !refused
                && kernel.call(Kernel.PIPE2, kernel.scratch, Kernel.NONBLOCK | Kernel.CLOEXEC, 0) == 0) {
            exit = transport.own(Memory.getInt(kernel.scratch));
            entrance = transport.own(Memory.getInt(kernel.scratch + Integer.BYTES));
            // Past the user's quota for pipes, it stays smaller.
            kernel.call(Kernel.FCNTL, entrance, F_SETPIPE_SZ, Stream.MAX_WINDOW_BYTES);
            refused = splice(exit, entrance, 0) != 0;
        }
        return exit >= 0 && !refused;
    }

    /** As a read from the socket. {@link #pour} or {@link #drain} must then take all that came. */
    int fill(int fd, int length) {
        return splice(fd, entrance, length);
    }

    /** As a send of what is in the pipe. */
    int pour(int fd, int length) {
        return splice(exit, fd, length);
    }

    /** Empties the pipe into the receive memory. Returns whether that now has exactly so many bytes. */
    boolean drain(int length) {
        long count = kernel.call(Kernel.READ, exit, transport.receiveMemory.address(), Stream.MAX_WINDOW_BYTES);
        refused |= count != length;
        return count == length;
    }

    private int splice(int from, int to, int length) {
        return (int) kernel.call(Kernel.SPLICE, from, 0, to, 0, length, SPLICE_F_NONBLOCK);
    }
}
