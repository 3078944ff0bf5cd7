package io.gyre.linux;

import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.Stream;
import java.io.IOException;

/** The transport over epoll, with one read for each ready socket in a turn. */
final class EpollTransport extends LinuxTransport {
    private static final int MAX_EVENTS = 128;
    private static final int EVENT_BYTES = Platform.X86_64 ? 12 : 16;
    private static final int DATA_OFFSET = EVENT_BYTES - Long.BYTES;
    static final int ADD = 1;
    static final int DELETE = 2;
    static final int MODIFY = 3;
    static final int EDGE_TRIGGERED = 1 << 31;
    private static final int WAKE_SLOT = Integer.MIN_VALUE;
    private static final long NANOS_PER_MILLI = 1_000_000;

    final Slots<EpollStream> streams = new Slots<>();

    private final Slots<EpollWatch> watches = new Slots<>();
    private final int epollFd;
    private final long events =
            arena.allocate((long) MAX_EVENTS * EVENT_BYTES, Long.BYTES).address();

    /** Whether the kernel takes timeouts in nanoseconds, as it does from 5.11. */
    private final boolean precise;

    private int readyCount;

    EpollTransport() throws IOException {
        try {
            epollFd = own(Errno.check("epoll_create1", kernel.call(Kernel.EPOLL_CREATE1, Kernel.CLOEXEC, 0, 0)));
            Errno.check("epoll_ctl", control(ADD, wakeFd, Watch.IN | EDGE_TRIGGERED, WAKE_SLOT));

        } catch (IOException e) {
            free();
            throw e;
        }
        precise = waitPrecisely(0) >= 0;
    }

    @Override
    public void poll(long timeoutNanos) throws IOException {
        watches.recycle();
        streams.recycle();
        files.endTurn();
        long nanos = heap.constants.sweepBefore(isBusy() ? 0 : timeoutNanos);
        long millis = nanos == FOREVER ? -1 : Math.min(Math.ceilDiv(nanos, NANOS_PER_MILLI), Integer.MAX_VALUE);
        long result = precise && millis > 0
                ? waitPrecisely(nanos)
                : kernel.call(Kernel.EPOLL_PWAIT, epollFd, events, MAX_EVENTS, millis, 0, 0);
        readyCount = result == -Errno.EINTR ? 0 : Errno.check("epoll_pwait", result);
    }

    private long waitPrecisely(long nanos) {
        Kernel.putTime(kernel.scratch, nanos);
        return kernel.call(Kernel.EPOLL_PWAIT2, epollFd, events, MAX_EVENTS, kernel.scratch, 0, 0);
    }

    @Override
    boolean dispatchPolled() {
        for (int i = 0; i < readyCount; i++) {
            long event = events + (long) i * EVENT_BYTES;
            int slot = (int) Memory.getLong(event + DATA_OFFSET);
            if (slot >= 0) {
                EpollStream stream = streams.get(slot);
                if (stream != null) {
                    stream.onReady(Memory.getInt(event));
                }
            } else if (slot != WAKE_SLOT) {
                EpollWatch watch = watches.get(~slot);
                if (watch != null && watch.wanted != 0) {
                    watch.handler.onReady(Memory.getInt(event));
                }
            }
        }
        return readyCount > 0;
    }

    @Override
    public Stream attach(Socket socket, Stream.Events events) {
        return new EpollStream(this, (LinuxSocket) socket, events);
    }

    @Override
    Watch watch(int fd, Watch.Events handler) {
        return new EpollWatch(fd, handler);
    }

    @Override
    public void close() {
        while (hasDeferred()) {
            runDeferred();
        }
        free();
    }

    long control(int operation, int fd, int interest, int slot) {
        Memory.putInt(kernel.scratch, interest);
        Memory.putLong(kernel.scratch + DATA_OFFSET, slot);
        return kernel.call(Kernel.EPOLL_CTL, epollFd, operation, fd, kernel.scratch, 0, 0);
    }

    /** Level-triggered. Its events carry the complement of its slot, so that a stream's stale one cannot reach it. */
    private final class EpollWatch implements Watch {
        private final int fd;
        private final Events handler;
        private final int slot = watches.add(this);
        private int wanted;

        EpollWatch(int fd, Events handler) {
            this.fd = fd;
            this.handler = handler;
        }

        /** A descriptor of no interest leaves the set, because errors and hang-ups are reported regardless. */
        @Override
        public void want(int events) {
            if (events == wanted) {
                return;
            }
            long result = control(events == 0 ? DELETE : wanted == 0 ? ADD : MODIFY, fd, events, ~slot);
            if (result >= 0 || events == 0) {
                wanted = events;
            } else {
                defer(() -> {
                    if (watches.get(slot) == this) {
                        handler.onWatchFailed(new Errno("epoll_ctl", result));
                    }
                });
            }
        }

        @Override
        public boolean detach() {
            want(0);
            watches.remove(slot);
            return true;
        }
    }
}
