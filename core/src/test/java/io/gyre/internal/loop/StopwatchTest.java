package io.gyre.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

/** A reader that races with the loop. */
class StopwatchTest {
    private LongSupplier clock = () -> 0;
    private final Stopwatch watch = new Stopwatch(() -> clock.getAsLong());

    @Test
    void aReaderThatIsHeldUpDoesNotCountTheTimeAfterTheStop() {
        watch.start(0);
        clock = () -> {
            watch.stop(10);
            return 1000;
        };
        assertThat(watch.nanos()).isEqualTo(10);
    }

    @Test
    void theTotalDoesNotFallWhenTheLoopStopsItAtAnEarlierTime() {
        watch.start(-5);
        clock = () -> 3;
        assertThat(watch.nanos()).isEqualTo(8);
        watch.stop(0);
        assertThat(watch.nanos()).isEqualTo(8);
        watch.start(100);
        assertThat(watch.nanos()).isEqualTo(8);
        watch.stop(110);
        assertThat(watch.nanos()).isEqualTo(15);
    }
}
