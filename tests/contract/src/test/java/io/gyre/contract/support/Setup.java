package io.gyre.contract.support;

import io.gyre.linux.UringProvider;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import java.io.UncheckedIOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The ways the suite runs. A cramped one forces short sends, and on io_uring also a tiny ring without new features. */
public enum Setup {
    NIO(TransportKind.NIO, false),
    NIO_CRAMPED(TransportKind.NIO, true),
    EPOLL(TransportKind.EPOLL, false),
    EPOLL_CRAMPED(TransportKind.EPOLL, true),
    IO_URING(TransportKind.IO_URING, false),
    IO_URING_CRAMPED(TransportKind.IO_URING, true);

    public static final UringProvider TINY_RING = new UringProvider(8, 4, 4096, 0, false);

    public final TransportKind kind;
    public final boolean cramped;

    Setup(TransportKind kind, boolean cramped) {
        this.kind = kind;
        this.cramped = cramped;
    }

    /** Those that work on this machine, of all or of those that {@code gyre.setups} lists. CI must have them all. */
    public static Set<Setup> available() {
        Set<Setup> available = EnumSet.noneOf(Setup.class);
        String wanted = System.getProperty("gyre.setups");
        for (Setup setup : wanted == null
                ? List.of(values())
                : Stream.of(wanted.split(",", -1)).map(Setup::valueOf).toList()) {
            try (var _ = setup.builder().loops(1).build()) {
                available.add(setup);
            } catch (UncheckedIOException e) {
                if (System.getenv("CI") != null) {
                    throw e;
                }
                System.err.println("Skipping the tests on " + setup + ": " + e.getMessage());
            }
        }
        return available;
    }

    public EventLoopGroup.Builder builder() {
        return this == IO_URING_CRAMPED
                ? Internals.withTransport(EventLoopGroup.builder(), TINY_RING)
                : EventLoopGroup.builder().transport(kind);
    }
}
