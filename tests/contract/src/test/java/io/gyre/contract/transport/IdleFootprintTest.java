package io.gyre.contract.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.contract.support.ChildJvm;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Setup;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What a loop with little to do looks like from outside the process. */
@EnabledOnOs(OS.LINUX)
class IdleFootprintTest {
    private static final int LOOPS = 8;

    @Test
    void theLoopsThatAutoChoosesDoNotCountAsWaitingForADisk() throws Exception {
        try (var _ = new EventLoopGroup(LOOPS)) {
            long fewest = Long.MAX_VALUE;
            for (int i = 0; i < 20; i++) {
                Thread.sleep(10);
                fewest = i < 10 ? fewest : Math.min(fewest, tasksInIoWait());
            }
            assertThat(fewest).isLessThan(LOOPS);
        }
    }

    @Test
    void autoPassesOverIoUringExactlyWhereItWouldCountSo() throws Exception {
        ChildJvm.requireTransport(TransportKind.IO_URING);
        try (var old = Setup.IO_URING_CRAMPED.builder().loops(1).build();
                var named = Setup.IO_URING.builder().loops(1).build();
                var auto = new EventLoopGroup(1)) {
            assertThat(Internals.reactor(old.next()).transport.drawback()).contains("iowait");
            assertThat(auto.transport())
                    .isEqualTo(Internals.reactor(named.next()).transport.drawback() == null ? "io_uring" : "epoll");
        }
    }

    private static long tasksInIoWait() throws IOException {
        return Long.parseLong(Files.readString(Path.of("/proc/stat")).replaceAll("(?s).*procs_blocked (\\d+).*", "$1"));
    }
}
