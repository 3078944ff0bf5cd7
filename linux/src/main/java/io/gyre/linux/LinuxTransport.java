package io.gyre.linux;

import io.gyre.spi.transport.Datagrams;
import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.Listener;
import io.gyre.spi.transport.SendMemory;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import io.gyre.spi.transport.Stream;
import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What io_uring and epoll have in common: sockets, the wake-up descriptor, and freeing what they have opened. */
abstract sealed class LinuxTransport implements Transport permits EpollTransport, UringTransport {
    private static final long ONE =
            Arena.global().allocateFrom(ValueLayout.JAVA_LONG, 1).address();

    final Arena arena = Arena.ofConfined();
    final Kernel kernel = new Kernel(arena);
    final Sockets sockets = new Sockets(kernel);
    final FileSender files = new FileSender(this);
    final HeapSender heap = new HeapSender(this);
    final Splicer splicer = new Splicer(this);

    /** Never read: each write is an edge, and the count cannot overflow in any process's life. */
    final int wakeFd;

    /** Streams that may have more input than their last read took. */
    final ArrayDeque<ReadyStream<?>> unfinished = new ArrayDeque<>();

    /** Where {@link #receiveNow} puts bytes. */
    final Region receiveMemory;

    /** Where bytes are copied to be sent. */
    final SendMemory sendMemory;

    final long sendAddress;

    private final List<MessageVector> messages = new ArrayList<>(2);
    private final ArrayDeque<Runnable> cleanups = new ArrayDeque<>();
    private final ArrayDeque<Runnable> deferred = new ArrayDeque<>();

    /** If a subclass's constructor fails, it calls {@link #free}. */
    LinuxTransport() throws IOException {
        try {
            wakeFd = own(Errno.check("eventfd", kernel.call(Kernel.EVENTFD2, 0, Kernel.NONBLOCK | Kernel.CLOEXEC, 0)));
            receiveMemory = allocate(Stream.MAX_WINDOW_BYTES);
            Region sending = allocate(SendMemory.BYTES);
            sendMemory = new SendMemory(sending.bytes);
            sendAddress = sending.address;
        } catch (IOException e) {
            free();
            throw e;
        }
    }

    /** Native memory, as the kernel and as Java see it. */
    record Region(long address, ByteBuffer bytes) {}

    /** Memory that takes no room until it is touched, and lasts until the transport is closed. */
    final Region allocate(int length) throws Errno {
        long address = map(length, -1, 0);
        return new Region(address, Memory.view(address, length, arena));
    }

    /** Sends with a system call of its own. */
    final int sendNow(int fd, Stream.Source source, int length, boolean more) throws IOException {
        return sockets.send(fd, sendAddress + sendMemory.fill(source, length), length, more);
    }

    /** Receives with a system call of its own, and returns that call's result. */
    int receiveNow(int fd, int length) {
        return (int) kernel.call(Kernel.RECVFROM, fd, receiveMemory.address, length);
    }

    /** Whether that call may have left bytes behind although it got less than it asked for, and no event will say so. */
    boolean leftBytes() {
        return false;
    }

    /** Raises the events that the last poll found, and returns whether there were any. */
    abstract boolean dispatchPolled();

    @Override
    public final boolean dispatch() {
        int again = unfinished.size();
        boolean polled = dispatchPolled();
        for (int i = 0; i < again; i++) {
            unfinished.remove().takeTurn();
        }
        return runDeferred() || polled || again > 0;
    }

    @Override
    public boolean isBusy() {
        return hasDeferred() || !unfinished.isEmpty();
    }

    abstract Watch watch(int fd, Watch.Events events);

    Watch watchListener(int fd, ReadyListener listener) throws IOException {
        return watch(fd, listener);
    }

    @Override
    public final void wakeUp() {
        Kernel.UNCHECKED.call(Kernel.WRITE, wakeFd, ONE, Long.BYTES);
    }

    @Override
    public final boolean accepts(Transport other) {
        return other instanceof LinuxTransport;
    }

    @Override
    public final Socket bind(SocketAddress address, SocketOptions options, int backlog) throws IOException {
        return sockets.bind(address, options, backlog);
    }

    @Override
    public final Listener listen(Socket socket, Listener.Events events) throws IOException {
        return new ReadyListener(this, (ListeningSocket) socket, events);
    }

    @Override
    public final Dial connect(SocketAddress address, SocketOptions options, Dial.Events events) throws IOException {
        return new ReadyDial(this, sockets.connect(address, options), events);
    }

    @Override
    public final Datagrams openDatagrams(
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            Datagrams.Options options,
            Datagrams.Events events)
            throws IOException {
        return new ReadyDatagrams(this, address, peer, options, events);
    }

    /** The vector for receiving (0) or sending (1) datagrams, which all UDP sockets of the loop share. */
    final MessageVector messages(int direction) throws Errno {
        while (messages.size() <= direction) {
            messages.add(new MessageVector(this));
        }
        return messages.get(direction);
    }

    /** Raises an event in the next dispatch, for a call that must not raise it itself. */
    final void defer(Runnable event) {
        deferred.add(event);
    }

    final boolean hasDeferred() {
        return !deferred.isEmpty();
    }

    final boolean runDeferred() {
        int count = deferred.size();
        for (int i = 0; i < count; i++) {
            deferred.remove().run();
        }
        return count > 0;
    }

    /** Has a descriptor closed with the transport. */
    final int own(int fd) {
        onFree(() -> kernel.close(fd));
        return fd;
    }

    /** Maps memory until the transport is closed. */
    final long map(long length, int fd, long offset) throws Errno {
        long address = kernel.map(length, fd, offset);
        onFree(() -> kernel.unmap(address, length));
        return address;
    }

    final void onFree(Runnable cleanup) {
        cleanups.push(cleanup);
    }

    final void free() {
        files.endTurn();
        heap.constants.close();
        cleanups.forEach(Runnable::run);
        arena.close();
    }
}
