package io.gyre.linux;

import io.gyre.spi.transport.Stream;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A connection in a ring. A multishot poll tells when it is ready. Small reads and sends are requests that never wait,
 * and so end inside the call that submits a turn's batch of them. Large ones are calls of their own.
 *
 * <p>No receive is left waiting in the kernel. A multishot one can miss a reset that follows data, and before Linux
 * 6.17 cannot be kept to a window; arming a single-shot one for each message costs more than this does.
 */
final class UringStream extends ReadyStream<UringTransport> implements Watch.Events {
    private static final int SEND = 26;
    private static final int RECEIVE = 27;
    private static final int SOCKET_NOT_EMPTY = 4;

    private static final int BULK_READS = 3;

    private final Requests requests;

    /** Waits for room to send. Few connections ever need it. */
    private @Nullable Watch room;

    /** The buffer of the read that is under way, and how much that asks for. */
    private short buffer;

    private short asked;

    /** So many more reads are expected to be too large for a buffer. One short read among large ones says little. */
    private byte bulkReads;

    private boolean sending;
    private boolean endWaits;

    private boolean stopped;

    private final class Requests extends UringEndpoint {
        Requests() {
            super(UringStream.this.transport);
        }

        @Override
        boolean wantsStanding() {
            return !isOver();
        }

        @Override
        void arm(long tag) {
            transport.preparePoll(fd, tag, INPUT, true);
        }

        @Override
        void onStanding(int result, int flags) {
            if (result >= 0) {
                onInputReady(result & ~URGENT);
            } else if (result != -Errno.ECANCELED) {

                fail(new Errno(result));
            }
        }

        @Override
        void onBrief(int kind, int result, int flags) {
            if (kind == READ) {
                ReceiveBuffers buffers = transport.buffers;
                int used = buffer;
                noteRead(result);
                onRead(
                        result,
                        result == asked || (flags & SOCKET_NOT_EMPTY) != 0,
                        buffers.memory.bytes(),
                        buffers.offset(used));
                buffers.giveBack(used);
            } else {
                onSent(result);
            }
        }

        @Override
        void onDetached() {
            stopped = true;
            if (room == null) {
                events.onDetached();
            }
        }
    }

    UringStream(UringTransport transport, LinuxSocket socket, Stream.Events events) {
        super(transport, socket, events);
        requests = new Requests();
    }

    @Override
    void watchInput() {

        requests.reconcile();
    }

    /** A batched read would bring its bytes a turn too late. */
    @Override
    public void poll() {
        bulkReads = (byte) Math.max(bulkReads, 1);
        super.poll();
    }

    @Override
    void read(int length) {
        ReceiveBuffers buffers = transport.buffers;
        if (bulkReads > 0 || !transport.batchesRead()) {
            noteRead(readNow(length));
        } else {
            buffer = (short) buffers.take();
            asked = (short) Math.min(length, buffers.bufferBytes);
            submit(UringEndpoint.READ, RECEIVE, buffers.memory.address() + buffers.offset(buffer), asked);
        }
    }

    private void noteRead(int result) {
        bulkReads = (byte) (result >= transport.buffers.bufferBytes ? BULK_READS : Math.max(0, bulkReads - 1));
    }

    @Override
    public int send(Source source, int length, boolean more) throws IOException {
        long address = more ? 0 : transport.batch(source, length);
        if (address == 0) {
            return transport.sendNow(fd, source, length, more);
        }
        submit(UringEndpoint.WRITE, SEND, address, length);
        sending = true;
        return PENDING;
    }

    private void onSent(int result) {
        sending = false;
        if (result >= 0 || result == -Errno.EAGAIN) {
            events.onSent(Math.max(result, 0));
        } else {
            events.onSendFailed(new Errno(result));
        }
        if (endWaits) {
            endInput();
        }
    }

    /** The kernel reports a reset only once, and later reads find an EOF. A pending send may have been told. */
    @Override
    void endInput() {
        endWaits = sending;
        if (!sending) {
            super.endInput();
        }
    }

    private void submit(int kind, int opcode, long address, int length) {
        long entry = requests.prepareBrief(kind, opcode, fd);
        Memory.putLong(entry + Ring.ADDRESS, address);
        Memory.putLong(entry + Ring.LENGTH, length | ((long) Sockets.MSG_DONTWAIT_NOSIGNAL << 32));
    }

    @Override
    public void awaitSendable() {
        if (room == null) {
            room = transport.watch(fd, this);
        }
        room.want(Watch.OUT);
    }

    @Override
    public boolean detach(boolean closing) {
        stopReceiving();
        if (room != null && room.detach()) {
            room = null;
        }
        stopped = requests.stop();
        return stopped && room == null;
    }

    @Override
    public void onReady(int ready) {
        if (room != null) {
            room.want(0);
        }
        events.onSendable();
    }

    @Override
    public void onWatchFailed(Errno cause) {
        events.onSendFailed(cause);
    }

    @Override
    public void onUnwatched() {
        room = null;
        if (stopped) {
            events.onDetached();
        }
    }
}
