package io.gyre.linux;

import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * A connection that is read when the kernel says that it is ready.
 *
 * <p>That is said once for each change, which spares the kernel a second look at each socket and lets a pause do
 * without a call. So the stream remembers whether input may be waiting, and if so asks for another turn. A read that
 * got less than it asked for has emptied a TCP socket, unless an EOF, an error or an urgent byte lies behind it.
 */
abstract sealed class ReadyStream<T extends LinuxTransport> implements Stream permits EpollStream, UringStream {
    static final int URGENT = 2;
    private static final int ERROR = 8;
    private static final int PEER_FINISHED = 0x2000;

    /** The events that concern reading. */
    static final int INPUT = Watch.IN | URGENT | PEER_FINISHED;

    final T transport;
    final int fd;
    final Stream.Events events;

    private final boolean unix;
    private boolean receiving;

    /** Whether nothing more is received: the input has ended, or the stream is being detached. */
    private boolean over;

    private boolean mayHaveInput;
    private boolean hasError;

    /** Whether it waits for another turn, or for the outcome of a read. */
    private boolean busy;

    /** Whether the last bytes came in a large read, as the next then probably do. */
    private boolean large;

    /** Whether a short read proves nothing, so that only an empty one does. */
    private boolean readsUntilEmpty;

    ReadyStream(T transport, LinuxSocket socket, Stream.Events events) {
        this.transport = transport;
        fd = socket.fd;
        this.events = events;
        unix = socket.isUnix();
        readsUntilEmpty = unix;
    }

    /** Has the kernel report {@link #INPUT} to {@link #onInputReady}, unless it does already. */
    abstract void watchInput();

    /** Reads up to so many bytes, and gives the outcome to {@link #onRead}, now or in the next turn. */
    void read(int length) {
        readNow(length);
    }

    /** Returns the call's result. */
    final int readNow(int length) {
        int result = transport.receiveNow(fd, length);
        onRead(result, result == length || transport.leftBytes(), transport.receiveMemory.bytes(), 0);
        return result;
    }

    @Override
    public final void resumeReceiving() {
        receiving = !over;
        watchInput();
        queueIfDue();
    }

    @Override
    public void poll() {
        mayHaveInput = true;
        queueIfDue();
    }

    /** What is sent on a Unix socket is with the peer at once. */
    @Override
    public final int undeliveredBytes() {
        return unix ? 0 : transport.sockets.unacknowledgedBytes(fd);
    }

    @Override
    public final int forward(Source head, int headLength, ByteBuffer received, int offset, int length)
            throws IOException {
        long rest = MemorySegment.ofBuffer(received).address() + offset;
        if (headLength == 0) {
            return transport.sockets.send(fd, rest, length, false);
        }
        return transport.sockets.sendBoth(
                fd, transport.sendAddress + transport.sendMemory.fill(head, headLength), headLength, rest, length);
    }

    @Override
    public final boolean sendsInPlace() {
        return true;
    }

    @Override
    public final int sendInPlace(ByteBuffer run, boolean immutable, boolean more) throws IOException {
        return transport.heap.send(fd, run, immutable, more);
    }

    @Override
    public final int transfer(OpenFile file, long position, int length) throws IOException {
        return transport.files.send(fd, file, position, length);
    }

    @Override
    public final void shutdownOutput() throws IOException {
        transport.sockets.shutdownOutput(fd);
    }

    final void onInputReady(int ready) {
        readsUntilEmpty |= (ready & (URGENT | PEER_FINISHED | Watch.ERROR_OR_HANGUP)) != 0;
        hasError |= (ready & ERROR) != 0;
        mayHaveInput = true;
        if (!busy) {
            takeTurn();
        }
    }

    final void takeTurn() {
        busy = true;
        if (receiving && mayHaveInput) {
            int length = events.onReadable();
            receiving = length > 0;
            if (receiving) {
                mayHaveInput = false;
                if (!large || !splice(length)) {
                    read(length);
                }
                return;
            }
        }
        busy = false;
        if (hasError && !receiving && !over) {
            // No read will find it, behind all that waits.
            hasError = false;
            Errno error = transport.sockets.takeError(fd);
            if (error != null) {
                events.onSendFailed(error);
            }
        }
    }

    /** In place of a read, if the bytes are only to be passed on. Returns false if a read must follow after all. */
    private boolean splice(int length) {
        Splice splice = unix ? null : events.splice();
        Splicer splicer = transport.splicer;
        if (splice == null || !(splice.target() instanceof ReadyStream<?> target) || !splicer.isAvailable()) {
            return false;
        }
        int asked = Math.min(length, splice.maxBytes());
        int count = splicer.fill(fd, asked);
        if (count == 0 || count == -Errno.EAGAIN) {
            // That may only be an urgent byte, which a splice cannot pass.
            return false;
        } else if (count < 0) {
            onRead(count, false, transport.receiveMemory.bytes(), 0);
            return true;
        }
        int result = splicer.pour(target.fd, count);
        int sent = Math.max(result, 0);
        int rest = sent == count ? -Errno.EAGAIN : splicer.drain(count - sent) ? count - sent : -Errno.EIO;
        // A pipe is also full when it has many small packets, so a short splice proves nothing.
        mayHaveInput |= count == length || readsUntilEmpty || transport.sockets.hasInput(fd);
        splice.onSpliced(sent, result < 0 && result != -Errno.EAGAIN ? new Errno(result) : null);
        onRead(rest, false, transport.receiveMemory.bytes(), 0);
        large = count >= Splicer.MIN_BYTES / 4 || count == asked;
        return true;
    }

    /** Takes the result of a read, which may have {@code left} bytes behind. */
    final void onRead(int result, boolean left, ByteBuffer memory, int offset) {
        mayHaveInput |= result == -Errno.EINTR || (result > 0 && (left || readsUntilEmpty));
        if (result > 0) {
            large = result >= Splicer.MIN_BYTES;
            events.onReceived(memory, offset, result);
        } else if (result == 0) {
            stopReceiving();
            endInput();
        } else if (result != -Errno.EAGAIN && result != -Errno.EINTR) {
            fail(new Errno(result));
        }
        busy = false;
        queueIfDue();
    }

    void endInput() {
        events.onEndOfInput();
    }

    final boolean isOver() {
        return over;
    }

    final void stopReceiving() {
        receiving = false;
        over = true;
    }

    final void fail(Errno cause) {
        stopReceiving();
        events.onReceiveFailed(cause);
    }

    private void queueIfDue() {
        if (mayHaveInput && receiving && !busy) {
            transport.unfinished.add(this);
            busy = true;
        }
    }
}
