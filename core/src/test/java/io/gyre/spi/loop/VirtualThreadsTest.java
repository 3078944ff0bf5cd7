package io.gyre.spi.loop;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class VirtualThreadsTest {
    @Test
    void whatALoopStartsAfterItsLastTurnStillRuns() throws Exception {
        var ran = new CountDownLatch(1);
        try (var group =
                EventLoopGroup.builder().loops(1).transport(TransportKind.NIO).build()) {
            group.terminated().thenRun(() -> VirtualThreads.execute(ran::countDown));
            // A thread that waited for the group might run the callback in the loop's place.
            group.shutdown(Duration.ZERO);
            assertThat(ran.await(20, SECONDS)).isTrue();
        }
    }
}
