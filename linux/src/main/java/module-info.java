import org.jspecify.annotations.NullMarked;

/**
 * Gyre's io_uring and epoll transports. It has no API: an event loop group finds it, and uses it if native access is
 * enabled with {@code --enable-native-access=io.gyre.linux}.
 */
@NullMarked
module io.gyre.linux {
    requires io.gyre.core;

    provides io.gyre.spi.transport.TransportProvider with
            io.gyre.linux.UringProvider,
            io.gyre.linux.EpollProvider;
}
