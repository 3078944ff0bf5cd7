package io.gyre.linux;

import io.gyre.spi.transport.Stream;
import io.gyre.spi.transport.Transport;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a copy of each immutable array that a loop sends again and again in a file in memory, from which the kernel
 * sends without copying. A file is written once, and the kernel keeps its pages for as long as a socket needs them.
 */
final class Constants {
    /** Making the file costs about as much as it saves in so many sends. */
    private static final int SENDS_TO_PAY = 16;

    private static final int MAX_ARRAY_BYTES = 2 * 1024 * 1024;
    private static final int MAX_BYTES = 8 * 1024 * 1024;
    private static final int MAX_FILES = 16;
    private static final int CANDIDATES = 64;

    /** A file that has not been used from one sweep to the next is closed. */
    private static final long SWEEP_NANOS = 1_000_000_000;

    private static final int MFD_CLOEXEC = 1;

    private static final class Copy extends WeakReference<byte[]> {
        final int fd;
        final int size;
        boolean used = true;

        Copy(byte[] array, int fd) {
            super(array);
            this.fd = fd;
            size = array.length;
        }
    }

    private final LinuxTransport transport;
    private final List<Copy> copies = new ArrayList<>();

    // Arrays without a file, by their identity hash, and how much has been sent of each.
    private final int[] hashes = new int[CANDIDATES];
    private final int[] sentBytes = new int[CANDIDATES];

    private long sweptNanos = System.nanoTime();

    Constants(LinuxTransport transport) {
        this.transport = transport;
    }

    /** The descriptor of the array's file, or -1. */
    int fileOf(byte[] array) {
        for (Copy copy : copies) {
            if (copy.refersTo(array)) {
                copy.used = true;
                return copy.fd;
            }
        }
        return -1;
    }

    /** Closes the unused files if that is due, and returns how long the loop may now wait. */
    long sweepBefore(long timeoutNanos) {
        if (copies.isEmpty()) {
            return timeoutNanos;
        }
        if (System.nanoTime() - sweptNanos >= SWEEP_NANOS) {
            sweptNanos = System.nanoTime();
            copies.stream().filter(copy -> !copy.used).forEach(copy -> transport.kernel.close(copy.fd));
            copies.removeIf(copy -> !copy.used);
            copies.forEach(copy -> copy.used = false);
        }
        return timeoutNanos == Transport.FOREVER ? SWEEP_NANOS : Math.min(timeoutNanos, SWEEP_NANOS);
    }

    /** Bytes of an array without a file have been sent. */
    void noteSent(byte[] array, int count) {
        if (array.length > MAX_ARRAY_BYTES) {
            return;
        }
        int hash = System.identityHashCode(array);
        int slot = hash & (CANDIDATES - 1);
        sentBytes[slot] = count + (hashes[slot] == hash ? sentBytes[slot] : 0);
        hashes[slot] = hash;
        if (sentBytes[slot] >= SENDS_TO_PAY * array.length) {
            sentBytes[slot] = 0;
            Copy copy = hasRoomFor(array) ? write(array) : null;
            if (copy != null) {
                copies.add(copy);
            }
        }
    }

    void close() {
        copies.forEach(copy -> transport.kernel.close(copy.fd));
        copies.clear();
    }

    private boolean hasRoomFor(byte[] array) {
        return copies.size() < MAX_FILES
                && copies.stream().mapToInt(copy -> copy.size).sum() + array.length <= MAX_BYTES;
    }

    /** Null if the system refuses, and then the array is sent as any other. */
    private @Nullable Copy write(byte[] array) {
        Kernel kernel = transport.kernel;
        Memory.putLong(kernel.scratch, 0);
        int fd = (int) kernel.call(Kernel.MEMFD_CREATE, kernel.scratch, MFD_CLOEXEC, 0);
        for (int at = 0; fd >= 0 && at < array.length; ) {
            int count = Math.min(array.length - at, Stream.MAX_SEND_BYTES);
            transport.sendMemory.take(count).put(0, array, at, count);
            if (kernel.call(Kernel.WRITE, fd, transport.sendAddress, count) != count) {
                kernel.close(fd);
                return null;
            }
            at += count;
        }
        return fd < 0 ? null : new Copy(array, fd);
    }
}
