package io.gyre.linux;

import io.gyre.transport.OpenFile;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Moves one connection's bytes. Its standing request is a multishot receive. Its brief one is a send that does not wait
 * for room, and so ends inside the call that submits it: its memory is free again in the next turn.
 */
final class UringStream extends UringEndpoint implements Stream, Watch.Events {
    private static final int SEND = 26;
    private static final int RECEIVE_INTO_BUFFER = 27 | (32 << 8);
    private static final int POLL_FIRST = 1;
    private static final int MULTISHOT = 2;
    private static final int HAS_BUFFER = 1;
    private static final int BUFFER_ID_SHIFT = 16;

    private final Stream.Events events;

    /** Waits for room to send. Few connections ever need it. */
    private @Nullable Watch room;

    /** Kernels from before 2026 can miss an EOF right behind data in a multishot receive on a Unix socket. */
    private final boolean unix;

    private int window;
    private boolean fresh = true;
    private boolean starved;
    private boolean budgeted;
    private boolean stopped;

    UringStream(UringTransport transport, LinuxSocket socket, Stream.Events events) {
        super(transport, socket.fd);
        unix = socket.isUnix();
        this.events = events;
    }

    @Override
    public void receive(int windowBytes) {
        window = windowBytes;
        reconcile();
    }

    @Override
    public int send(Source source, int length) throws IOException {
        long address = transport.batch(source, length);
        if (address == 0) {
            return transport.sendNow(fd, source, length);
        }
        long entry = prepareBrief(SEND);
        Memory.putLong(entry + Ring.ADDRESS, address);
        Memory.putLong(entry + Ring.LENGTH, length | ((long) Sockets.MSG_DONTWAIT_NOSIGNAL << 32));
        return PENDING;
    }

    @Override
    public int forward(ByteBuffer received, int offset, int length) throws IOException {
        return transport.sockets.send(fd, transport.buffers.memory.address() + offset, length);
    }

    @Override
    public int transfer(OpenFile file, long position, int length) throws IOException {
        return transport.files.send(fd, file, position, length);
    }

    @Override
    public void awaitSendable() {
        if (room == null) {
            room = transport.watch(fd, this);
        }
        room.want(Watch.OUT);
    }

    @Override
    public void shutdownOutput() throws IOException {
        transport.sockets.shutdownOutput(fd);
    }

    @Override
    public boolean detach(boolean closing) {
        if (room != null && room.detach()) {
            room = null;
        }
        stopped = stop();
        return stopped && room == null;
    }

    /** It is this stream's turn to try for a buffer again. */
    void feed() {
        starved = false;
        reconcile();
    }

    @Override
    boolean wantsStanding() {
        return window > 0 && !starved;
    }

    @Override
    void arm(long tag) {
        long entry = transport.ring.prepare(RECEIVE_INTO_BUFFER, fd, tag);
        if (unix) {
            Memory.putInt(entry + Ring.LENGTH, window);
            return;
        }
        // A new socket is most likely empty, so trying to read it would be wasted.
        Memory.putShort(entry + Ring.PRIORITY, fresh ? MULTISHOT | POLL_FIRST : MULTISHOT);
        fresh = false;
        budgeted = transport.hasReceiveBudget;
        if (budgeted) {
            // The receive ends after a window's worth, and is armed again for the next turn. Older kernels go on until
            // it is cancelled, which bounds a turn only by the loop's buffers.
            Memory.putInt(entry + Ring.LENGTH, window);
            Memory.putInt(entry + Ring.OPTION_LENGTH, window);
        }
    }

    @Override
    void onStanding(int result, int flags) {
        ReceiveBuffers buffers = transport.buffers;
        int id = flags >>> BUFFER_ID_SHIFT;
        if (result > 0) {
            buffers.noteReceived(result);
            events.onReceived(buffers.memory.bytes(), buffers.offset(id), result);
        } else {
            onNothingReceived(result);
        }
        if ((flags & HAS_BUFFER) != 0) {
            buffers.giveBack(id);
        }
    }

    private void onNothingReceived(int result) {
        if (result == 0) {
            window = 0;
            events.onEndOfInput();
        } else if (result == -Errno.ENOBUFS) {
            starved = true;
            transport.starved.add(this);
        } else if (result == -Errno.EINVAL && budgeted) {
            transport.hasReceiveBudget = false;
        } else if (result != -Errno.ECANCELED && result != -Errno.EINTR && result != -Errno.EAGAIN) {
            window = 0;
            events.onReceiveFailed(new Errno(result));
        }
    }

    @Override
    void onBrief(int result) {
        if (result >= 0 || result == -Errno.EAGAIN) {
            events.onSent(Math.max(result, 0));
        } else {
            events.onSendFailed(new Errno(result));
        }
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

    @Override
    void onDetached() {
        stopped = true;
        if (room == null) {
            events.onDetached();
        }
    }
}
