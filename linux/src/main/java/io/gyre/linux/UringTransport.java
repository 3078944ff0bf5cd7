package io.gyre.linux;

import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The transport over io_uring, with one system call in a turn for all its small reads and sends. */
final class UringTransport extends LinuxTransport implements Ring.Completions {
    static final int MORE = 2;

    private static final int POLL_ADD = 6;
    private static final int POLL_MULTISHOT = 1;

    private static final int CLOSE_QUIETLY = 19 | (64 << 8);
    private static final long WAKE_TAG = -1;
    private static final long IGNORED_TAG = -2;
    private static final int MAX_BATCHED_SEND_BYTES = 8 * 1024;
    private static final int BATCH_BYTES = 512 * 1024;
    /** The kernel reports about as many ready sockets as completions are expected, and each then wants a buffer. */
    private static final int MAX_EXPECTED = 128;

    // Behind a msghdr: its iovec, its control message, and the count of TCP_INQ in that.
    private static final int VECTOR = Kernel.MESSAGE_BYTES;
    private static final int CONTROL = VECTOR + Kernel.VECTOR_BYTES;
    private static final int UNREAD = CONTROL + 16;

    private static final int CLOSE_ATTEMPTS = 1000;
    private static final long CLOSE_POLL_NANOS = 5_000_000;

    final boolean newFeatures;
    final Ring ring;
    final ReceiveBuffers buffers;
    final Slots<UringEndpoint> endpoints = new Slots<>();

    private final Region batchMemory;

    /** So that their completions fit the queue. */
    private final int maxBatchedSends;

    private final int quietTurnEvents;
    private int batchedSends;
    /** The reads and sends that the next enter submits. */
    private int newBriefs;

    private int batchedBytes;

    // What was last copied into the batch, if it is a value that others may send too, and where.
    private @Nullable Object lastValue;
    private int lastOffset;

    /** A batch's completions end the next wait, and so cost a turn. In a quiet turn, calls of their own cost less. */
    private int loneSends;

    private boolean quiet;

    UringTransport(UringProvider sizes) throws IOException {
        try {
            ring = new Ring(this, sizes.entries(), sizes.newFeatures());
            buffers = new ReceiveBuffers(this, sizes.buffers(), sizes.bufferBytes());
            batchMemory = allocate(BATCH_BYTES);
            armWakeUp();
            // A seccomp profile may allow setting a ring up and still refuse to enter it.
            ring.enter(0);
        } catch (IOException e) {
            free();
            throw e;
        }
        newFeatures = sizes.newFeatures();

        quietTurnEvents = sizes.quietTurnEvents();
        maxBatchedSends = 4 * sizes.entries();
    }

    @Override
    public void poll(long timeoutNanos) throws IOException {
        endpoints.recycle();
        files.endTurn();
        if (newBriefs > 0) {
            ring.enterExpecting(Math.min(newBriefs, MAX_EXPECTED));
            newBriefs = 0;
        } else {
            ring.enter(heap.constants.sweepBefore(isBusy() || ring.completionCount() > 0 ? 0 : timeoutNanos));
        }
        if (ring.hasSubmittedAll()) {
            batchedSends = 0;
            batchedBytes = 0;
            lastValue = null;
        }
    }

    @Override
    public boolean isBusy() {
        return newBriefs > 0 || super.isBusy() || ring.hasPendingWork();
    }

    @Override
    public @Nullable String drawback() {
        return ring.countsAsIoWait() ? "this kernel would show an idle loop as a core of iowait" : null;
    }

    @Override
    boolean dispatchPolled() {
        int count = ring.completionCount();
        quiet = count + unfinished.size() <= quietTurnEvents;
        loneSends = quiet ? count : 0;
        ring.reap(count, this);
        return count > 0;
    }

    /** A ring's poll calls all input urgent, so only the read can tell that it has stopped at an urgent byte. */
    @Override
    int receiveNow(int fd, int length) {
        long message = kernel.scratch;
        Kernel.putMessage(message, message + VECTOR, 1, message + CONTROL, 24);
        Kernel.putVector(message + VECTOR, receiveMemory.address(), length);
        Memory.putInt(message + UNREAD, 1);
        return (int) kernel.call(Kernel.RECVMSG, fd, message, 0);
    }

    @Override
    boolean leftBytes() {
        return Memory.getInt(kernel.scratch + UNREAD) != 0;
    }

    /** Whether a small read should go with the next enter, which then counts on it. */
    boolean batchesRead() {
        boolean batches = !quiet && buffers.hasFree();
        newBriefs += batches ? 1 : 0;
        return batches;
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
        ByteBuffer last = length > MAX_BATCHED_SEND_BYTES ? source.lastValue(length) : null;
        Object value = last != null && last.remaining() == length ? sendMemory.copyOf(last) : null;
        if ((length > MAX_BATCHED_SEND_BYTES && value == null)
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
        newBriefs++;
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

    /** Queues a poll. A multishot one reports each change until it is cancelled, or the completion queue is full. */
    void preparePoll(int fd, long tag, int events, boolean multishot) {
        long entry = ring.prepare(POLL_ADD, fd, tag);
        Memory.putInt(entry + Ring.LENGTH, multishot ? POLL_MULTISHOT : 0);
        Memory.putInt(entry + Ring.OPERATION_FLAGS, events);
    }

    private void armWakeUp() {
        preparePoll(wakeFd, WAKE_TAG, Watch.IN, true);
    }
}
