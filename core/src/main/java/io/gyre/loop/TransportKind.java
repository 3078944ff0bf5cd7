package io.gyre.loop;

import java.util.Locale;

/** How a group's loops do their I/O. The native kinds need {@code gyre-linux}, with native access enabled for it. */
public enum TransportKind {
    /** The first of the others that works on every loop of the group. The choice is logged with its reason. */
    AUTO,
    /** Linux's io_uring, from kernel 6.1. */
    IO_URING,
    /** Linux's epoll. */
    EPOLL,
    /** The JDK's selector, on any system. */
    NIO;

    /** The name in lower case, as in {@code io_uring}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
