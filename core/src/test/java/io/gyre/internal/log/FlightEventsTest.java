package io.gyre.internal.log;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.internal.nio.NioProvider;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.stats.LoopStats;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.channels.Selector;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingStream;
import org.junit.jupiter.api.Test;

/** The events, in a real recording. It yields them once a second, so one test causes all three. */
class FlightEventsTest {
    private final List<Selector> selectors = new CopyOnWriteArrayList<>();

    @Test
    void aRebuildAnAbnormalCloseAndABlockedLoopAreRecorded() throws Exception {
        try (var recording = new RecordingStream()) {
            var rebuilds = listen(recording, "io.gyre.SelectorRebuilt");
            var closes = listen(recording, "io.gyre.AbnormalClose");
            var blocks = listen(recording, "io.gyre.LoopBlocked");
            recording.startAsync();
            try (var group = group()) {
                assertThat(LoopStats.of(group.next()).selectorRebuilds()).isZero();
                while (selectors.size() == 1) {
                    selectors.getFirst().wakeup();
                    LockSupport.parkNanos(100_000);
                }
                int port = new ServerBootstrap(group)
                        .pipeline(p -> p.add(Codecs.lines(8)).handle((channel, _) -> channel.close()))
                        .bind("127.0.0.1", 0)
                        .join()
                        .port();
                sendAndAwaitTheEnd(port, "fine\n");
                int culprit = sendAndAwaitTheEnd(port, "far too long\n");

                // Again and again, since on a busy machine a turn can be reported before it has reached the task.
                group.next().scheduleWithFixedDelay(FlightEventsTest::blockTheLoop, 0, 1, MILLISECONDS);

                RecordedEvent close = next(closes);
                assertThat(close.getString("connection")).contains(":" + culprit);
                assertThat(close.getString("kind")).isEqualTo("LIMIT_EXCEEDED");
                assertThat(close.getString("message")).contains("8");
                assertThat(close.getBoolean("unsent")).isFalse();

                RecordedEvent rebuild = next(rebuilds);
                assertThat(rebuild.getThread().getJavaName()).isEqualTo("recorded-0");
                assertThat(rebuild.getString("reason")).contains("4");
                assertThat(LoopStats.of(group.next()).selectorRebuilds()).isEqualTo(selectors.size() - 1);

                RecordedEvent block = next(blocks);
                while (!block.getString("stack").contains("blockTheLoop")) {
                    block = next(blocks);
                }
                assertThat(block.getThread("loop").getJavaName()).isEqualTo("recorded-0");
                assertThat(block.getDuration("blocked")).isEqualTo(Duration.ofMillis(100));
                assertThat(block.getString("culprit")).isEqualTo("a task or timer");
                assertThat(closes).as("an event for the orderly close").isEmpty();
            }
        }
    }

    private EventLoopGroup group() {
        var provider = new NioProvider(4, () -> {
            selectors.add(Selector.open());
            return selectors.getLast();
        });
        return LoopAccess.LOOPS
                .withTransport(EventLoopGroup.builder(), provider)
                .name("recorded")
                .loops(1)
                .blockedLoopWarning(Duration.ofMillis(100))
                .build();
    }

    private static void blockTheLoop() {
        LockSupport.parkNanos(MILLISECONDS.toNanos(300));
    }

    /** Returns the client's port. */
    private static int sendAndAwaitTheEnd(int port, String text) throws Exception {
        try (var client = new Socket(InetAddress.ofLiteral("127.0.0.1"), port)) {
            client.getOutputStream().write(text.getBytes(StandardCharsets.UTF_8));
            assertThat(client.getInputStream().read()).isEqualTo(-1);
            return client.getLocalPort();
        }
    }

    private static BlockingQueue<RecordedEvent> listen(RecordingStream recording, String name) {
        var events = new LinkedBlockingQueue<RecordedEvent>();
        recording.setReuse(false);
        recording.enable(name);
        recording.onEvent(name, events::add);
        return events;
    }

    private static RecordedEvent next(BlockingQueue<RecordedEvent> events) throws InterruptedException {
        RecordedEvent event = events.poll(20, SECONDS);
        assertThat(event).as("the next event").isNotNull();
        return event;
    }
}
