package io.gyre.linux;

import io.gyre.transport.Socket;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The transport over io_uring, with one system call in a turn for all its small sends and all its receives. */
final class UringTransport extends LinuxTransport implements Ring.Completions {
    static final int POLL_ADD = 6;
    static final int POLL_MULTISHOT = 1;
    static final int MORE = 2;

    private static final int CLOSE_QUIETLY = 19 | (64 << 8);
    private static final long WAKE_TAG = -1;
    private static final long IGNORED_TAG = -2;
    private static final int MAX_BATCHED_SEND_BYTES = 8 * 1024;
    private static final int BATCH_BYTES = 512 * 1024;
    private static final int CLOSE_ATTEMPTS = 1000;
    private static final long CLOSE_POLL_NANOS = 5_000_000;

    final boolean newFeatures;
    final Ring ring;
    final ReceiveBuffers buffers;
    final Slots<UringEndpoint> endpoints = new Slots<>();

    /** Streams whose receive found no buffer. Arming them all at once would only have most of them fail again. */
    final ArrayDeque<UringStream> starved = new ArrayDeque<>();

    /** Whether a multishot receive can be given a total, as it can from Linux 6.17. Cleared by the first refusal. */
    boolean hasReceiveBudget;

    private final Region batchMemory;

    /** So that their completions fit the queue. */
    private final int maxBatchedSends;

    private final int quietTurnEvents;
    private int batchedSends;
    private int newSends;
    private int batchedBytes;

    // What was last copied into the batch, if it is a value that others may send too, and where.
    private @Nullable Object lastValue;
    private int lastOffset;

    /** A batch's completions end the next wait, and so cost a turn. In a quiet turn, calls of their own cost less. */
    private int loneSends;

    UringTransport(UringProvider sizes) throws IOException {
        try {
            ring = new Ring(this, sizes.entries(), sizes.newFeatures());
            buffers = new ReceiveBuffers(this, ring, sizes.buffers(), sizes.bufferBytes());
            batchMemory = allocate(BATCH_BYTES);
            armWakeUp();
            // A seccomp profile may allow setting a ring up and still refuse to enter it.
            ring.enter(0);
        } catch (IOException e) {
            free();
            throw e;
        }
        newFeatures = sizes.newFeatures();
        hasReceiveBudget = newFeatures;
        quietTurnEvents = sizes.quietTurnEvents();
        maxBatchedSends = 4 * sizes.entries();
    }

    @Override
    public void poll(long timeoutNanos) throws IOException {
        endpoints.recycle();
        for (int i = 0; i < buffers.count && !starved.isEmpty(); i++) {
            starved.remove().feed();
        }
        if (newSends > 0) {
            // The kernel makes two passes, and between them they must not run out of buffers.
            ring.enterExpecting(Math.min(newSends, buffers.count / 2));
            newSends = 0;
        } else if (timeoutNanos == 0 || isBusy() || ring.completionCount() > 0) {
            ring.enter(0);
        } else {
            ring.enter(Math.min(timeoutNanos, buffers.trimIfCalm()));
        }
        if (ring.hasSubmittedAll()) {
            batchedSends = 0;
            batchedBytes = 0;
            lastValue = null;
        }
    }

    @Override
    public boolean isBusy() {
        return newSends > 0 || hasDeferred() || !starved.isEmpty() || ring.hasPendingWork();
    }

    @Override
    public boolean dispatch() {
        int count = ring.completionCount();
        loneSends = count <= quietTurnEvents ? count : 0;
        ring.reap(count, this);
        return runDeferred() || count > 0;
    }

    @Override
    public void onCompletion(long tag, int result, int flags) {
        if (tag >= 0) {
            UringEndpoint.complete(endpoints, tag, result, flags);
        } else if (tag == WAKE_TAG && (flags & MORE) == 0) {
            armWakeUp();
        }
    }

    @Override
    public Stream attach(Socket socket, Stream.Events events) {
        return new UringStream(this, (LinuxSocket) socket, events);
    }

    @Override
    public void discard(Socket socket) {
        ring.prepare(CLOSE_QUIETLY, ((LinuxSocket) socket).fd, IGNORED_TAG);
    }

    @Override
    Watch watch(int fd, Watch.Events events) {
        return new UringWatch(this, fd, events);
    }

    @Override
    Watch watchListener(int fd, ReadyListener listener) throws IOException {
        return new UringAccept(this, fd, listener, kernel.map(Kernel.SCRATCH_BYTES, -1, 0));
    }

    /**
     * Copies bytes for a send that goes with the next enter, and returns their address; or 0 if it should be made at
     * once. A large one gains nothing from a batch, and made at once finds its bytes in the CPU's cache;
     * unless it is a broadcast, whose sends share one copy.
     */
    long batch(Stream.Source source, int length) {
        Object value = length > MAX_BATCHED_SEND_BYTES ? source.asValue(length) : null;
        if ((length > MAX_BATCHED_SEND_BYTES && !wasJustSent(value))
                || batchedBytes + length > BATCH_BYTES
                || batchedSends == maxBatchedSends) {
            return 0;
        }
        if (loneSends > 0) {
            loneSends--;
            return 0;
        }
        if (value == null || value != lastValue) {
            source.copyTo(batchMemory.bytes(), batchedBytes, length);
            lastValue = value;
            lastOffset = batchedBytes;
            batchedBytes += length;
        }
        batchedSends++;
        newSends++;
        return batchMemory.address() + lastOffset;
    }

    @Override
    public void close() {
        try {
            // Cancelled requests end promptly, so only a broken ring uses up the idle attempts.
            for (int idle = 0;
                    idle < CLOSE_ATTEMPTS && (!endpoints.isEmpty() || hasDeferred() || !ring.hasSubmittedAll()); ) {
                poll(CLOSE_POLL_NANOS);
                idle += dispatch() ? 0 : 1;
            }
        } catch (IOException broken) {
            // The loop has reported this already. Nothing more will be submitted, so the sockets can go.
        } finally {
            endpoints.all().forEach(UringEndpoint::abandon);
            runDeferred();
            free();
        }
    }

    private void armWakeUp() {
        long entry = ring.prepare(POLL_ADD, wakeFd, WAKE_TAG);
        Memory.putInt(entry + Ring.LENGTH, POLL_MULTISHOT);
        Memory.putInt(entry + Ring.OPERATION_FLAGS, Watch.IN);
    }
}
