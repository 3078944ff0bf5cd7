package io.gyre.linux;

import io.gyre.transport.OpenFile;
import io.gyre.transport.Stream;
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
    private static final int URGENT = 2;
    private static final int PEER_FINISHED = 0x2000;

    /** The events that concern reading. */
    static final int INPUT = Watch.IN | URGENT | PEER_FINISHED;

    final T transport;
    final int fd;
    final Stream.Events events;

    private int window;
    private boolean mayHaveInput;
    private boolean failed;

    /** Whether it waits for another turn, or for the outcome of a read. */
    private boolean busy;

    /** Whether a short read proves nothing, so that only an empty one does. */
    private boolean readsUntilEmpty;

    ReadyStream(T transport, LinuxSocket socket, Stream.Events events) {
        this.transport = transport;
        fd = socket.fd;
        this.events = events;
        readsUntilEmpty = socket.isUnix();
    }

    /** Has the kernel report {@link #INPUT} to {@link #onInputReady}, unless it does already. */
    abstract void watchInput();

    /** Reads up to so many bytes, and gives the outcome to {@link #onRead}, now or in the next turn. */
    void read(int length) {
        onRead(transport.receiveNow(fd, length), length, transport.receiveMemory.bytes(), 0);
    }

    @Override
    public final void receive(int windowBytes) {
        window = Math.min(windowBytes, MAX_WINDOW_BYTES);
        if (window > 0) {
            watchInput();
        }
        queueIfDue();
    }

    @Override
    public int forward(ByteBuffer received, int offset, int length) throws IOException {
        return transport.sockets.send(fd, MemorySegment.ofBuffer(received).address() + offset, length);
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
        mayHaveInput = true;
        if (!busy) {
            takeTurn();
        }
    }

    final void takeTurn() {
        busy = window > 0 && mayHaveInput;
        if (busy) {
            mayHaveInput = false;
            read(window);
        }
    }

    /** Takes the result of a read that asked for {@code length} bytes. */
    final void onRead(int result, int length, ByteBuffer memory, int offset) {
        mayHaveInput |= result == length || result == -Errno.EINTR || (result > 0 && readsUntilEmpty);
        if (result > 0) {
            events.onReceived(memory, offset, result);
        } else if (result == 0) {
            window = 0;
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

    final boolean hasFailed() {
        return failed;
    }

    final void fail(Errno cause) {
        failed = true;
        window = 0;
        events.onReceiveFailed(cause);
    }

    private void queueIfDue() {
        if (mayHaveInput && window > 0 && !busy) {
            busy = true;
            transport.unfinished.add(this);
        }
    }
}
