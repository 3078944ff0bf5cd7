package io.gyre.linux;

import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;

/**
 * An io_uring's submission and completion queues. It belongs to the thread that made it, and the kernel does its work
 * only inside that thread's {@link #enter}. So the queues need no memory fences; only the flags are set from other
 * CPUs. The queues' counters run freely, so they are only ever subtracted.
 */
final class Ring {
    // Offsets in a submission entry
    static final int PRIORITY = 2;
    static final int OFFSET = 8;
    static final int ADDRESS = 16;
    static final int LENGTH = 24;
    static final int OPERATION_FLAGS = 28;

    private static final int ENTRY_BYTES = 64;
    private static final int COMPLETION_BYTES = 16;
    private static final int COMPLETIONS_PER_ENTRY = 8;
    private static final int PARAMS_BYTES = 120;
    private static final long ENTRIES_OFFSET = 0x10000000;

    private static final int SETUP_CQSIZE = 1 << 3;
    private static final int SETUP_SUBMIT_ALL = 1 << 7;
    private static final int SETUP_TASKRUN_FLAG = 1 << 9;
    private static final int SETUP_SINGLE_ISSUER = 1 << 12;
    private static final int SETUP_DEFER_TASKRUN = 1 << 13;
    private static final int FEATURE_NO_IOWAIT = 1 << 17;
    private static final int ENTER_GETEVENTS = 1;
    private static final int ENTER_EXT_ARG = 8;
    private static final int ENTER_REGISTERED_RING = 16;
    private static final int ENTER_NO_IOWAIT = 1 << 7;
    private static final int OVERFLOW_OR_TASKRUN = 2 | 4;
    private static final int REGISTER_RING_FDS = 20;
    private static final int UNREGISTER_RING_FDS = 21;
    private static final int WAIT_ARGUMENT_BYTES = 24;

    /** Receives completions. */
    interface Completions {
        void onCompletion(long tag, int result, int flags);
    }

    private final Kernel kernel;
    private final int fd;
    private final int index;
    private final int enterFlags;
    private final int size;
    private final long entries;
    private final long submissionHeadAt;
    private final long submissionTailAt;
    private final long flagsAt;
    private final long completionHeadAt;
    private final long completionTailAt;
    private final long completions;
    private final int completionMask;
    private int submissionHead;
    private int submissionTail;
    private int completionHead;

    Ring(LinuxTransport owner, int size, boolean newFeatures) throws IOException {
        kernel = owner.kernel;
        this.size = size;
        long params = kernel.scratch;
        Memory.clear(params, PARAMS_BYTES);
        Memory.putInt(params + 4, size * COMPLETIONS_PER_ENTRY);
        Memory.putInt(
                params + 8,
                SETUP_CQSIZE | SETUP_SUBMIT_ALL | SETUP_TASKRUN_FLAG | SETUP_SINGLE_ISSUER | SETUP_DEFER_TASKRUN);
        fd = owner.own(checkSetup("io_uring_setup", kernel.call(Kernel.IO_URING_SETUP, size, params, 0)));

        // Every kernel that has DEFER_TASKRUN maps both queues at once, and never drops a completion.
        int completionCount = Memory.getInt(params + 4);
        int indexesOffset = Memory.getInt(params + 64);
        int completionsOffset = Memory.getInt(params + 100);
        long queues = owner.map(
                Math.max(indexesOffset + 4L * size, completionsOffset + (long) COMPLETION_BYTES * completionCount),
                fd,
                0);
        entries = owner.map((long) ENTRY_BYTES * size, fd, ENTRIES_OFFSET);
        submissionHeadAt = queues + Memory.getInt(params + 40);
        submissionTailAt = queues + Memory.getInt(params + 44);
        flagsAt = queues + Memory.getInt(params + 56);
        completionHeadAt = queues + Memory.getInt(params + 80);
        completionTailAt = queues + Memory.getInt(params + 84);
        completions = queues + completionsOffset;
        completionMask = completionCount - 1;
        for (int i = 0; i < size; i++) {
            Memory.putInt(queues + indexesOffset + 4L * i, i);
        }

        boolean noIoWait = newFeatures && (Memory.getInt(params + 20) & FEATURE_NO_IOWAIT) != 0;
        enterFlags = ENTER_REGISTERED_RING | (noIoWait ? ENTER_NO_IOWAIT : 0);

        checkSetup("io_uring_register", registerSelf(REGISTER_RING_FDS, -1, fd));
        int registered = Memory.getInt(kernel.scratch);
        index = registered;
        owner.onFree(() -> registerSelf(UNREGISTER_RING_FDS, registered, 0));
    }

    private static int checkSetup(String call, long result) throws IOException {
        if (result == -Errno.EINVAL) {
            throw new IOException("it needs Linux 6.1 or later", new Errno(call, result));
        }
        return Errno.check(result == -Errno.ENOMEM ? call + " (see ulimit -l)" : call, result);
    }

    private long register(int operation, long argument) {
        return kernel.call(Kernel.IO_URING_REGISTER, fd, operation, argument, 1, 0, 0);
    }

    private long registerSelf(int operation, int at, int ringFd) {
        Memory.putLong(kernel.scratch, Integer.toUnsignedLong(at));
        Memory.putLong(kernel.scratch + 8, ringFd);
        return register(operation, kernel.scratch);
    }

    /** Queues an entry whose other fields are zero, and returns its address so that the caller can fill them in. */
    long prepare(int opcodeAndFlags, int targetFd, long tag) {
        while (submissionTail - submissionHead == size) {
            submitEarly();
        }
        long entry = entries + (long) (submissionTail++ & (size - 1)) * ENTRY_BYTES;
        Memory.putLong(entry, opcodeAndFlags | ((long) targetFd << 32));
        Memory.putLong(entry + 8, 0);
        Memory.putLong(entry + 16, 0);
        Memory.putLong(entry + 24, 0);
        Memory.putLong(entry + 32, tag);
        Memory.putLong(entry + 40, 0);
        Memory.putLong(entry + 48, 0);
        Memory.putLong(entry + 56, 0);
        return entry;
    }

    /** Submits what is queued, has the kernel do its pending work, and waits up to the timeout for a completion. */
    void enter(long timeoutNanos) throws IOException {
        if (timeoutNanos == 0) {
            if (submissionTail != submissionHead || hasPendingWork()) {
                enter(0, ENTER_GETEVENTS, 0, 0);
            }
        } else if (timeoutNanos == Transport.FOREVER) {
            enter(1, ENTER_GETEVENTS, 0, 0);
        } else {
            long argument = kernel.scratch;
            Memory.putLong(argument, 0);
            Memory.putLong(argument + 8, 0);
            Memory.putLong(argument + 16, argument + WAIT_ARGUMENT_BYTES);
            Kernel.putTime(argument + WAIT_ARGUMENT_BYTES, timeoutNanos);
            enter(1, ENTER_GETEVENTS | ENTER_EXT_ARG, argument, WAIT_ARGUMENT_BYTES);
        }
    }

    /**
     * As {@link #enter(long)} without a wait, when {@code count} queued entries are sure to complete at once. The
     * kernel serves only 20 ready sockets at a time unless it is asked for more completions than that.
     */
    void enterExpecting(int count) throws IOException {
        enter(count, ENTER_GETEVENTS, 0, 0);
    }

    /** Whether the kernel has work that it does only inside an enter. */
    boolean hasPendingWork() {
        return (Memory.getIntAcquire(flagsAt) & OVERFLOW_OR_TASKRUN) != 0;
    }

    /** Whether the system's statistics may show a wait in this ring as one for a disk. */
    boolean countsAsIoWait() {
        return (enterFlags & ENTER_NO_IOWAIT) == 0;
    }

    boolean hasSubmittedAll() {
        return submissionTail == submissionHead;
    }

    int completionCount() {
        return Memory.getInt(completionTailAt) - completionHead;
    }

    /** Hands over the first {@code count} completions. */
    void reap(int count, Completions handler) {
        for (int i = 0; i < count; i++) {
            long completion = completions + (long) (completionHead++ & completionMask) * COMPLETION_BYTES;
            long resultAndFlags = Memory.getLong(completion + 8);
            handler.onCompletion(Memory.getLong(completion), (int) resultAndFlags, (int) (resultAndFlags >>> 32));
        }
        Memory.putInt(completionHeadAt, completionHead);
    }

    private void submitEarly() {
        try {
            enter(0, 0, 0, 0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void enter(int minCompletions, int flags, long argument, int argumentBytes) throws IOException {
        Memory.putInt(submissionTailAt, submissionTail);
        long result = kernel.call(
                Kernel.IO_URING_ENTER,
                index,
                submissionTail - submissionHead,
                minCompletions,
                flags | enterFlags,
                argument,
                argumentBytes);
        // A short submit leaves the rest queued for the next call.
        submissionHead = Memory.getInt(submissionHeadAt);
        if (result != -Errno.ETIME && result != -Errno.EINTR && result != -Errno.EAGAIN && result != -Errno.EBUSY) {
            Errno.check("io_uring_enter", result);
        }
    }
}
