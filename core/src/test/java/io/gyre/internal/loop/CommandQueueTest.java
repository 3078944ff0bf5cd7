package io.gyre.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CommandQueueTest {
    private final List<String> done = new ArrayList<>();
    private final CommandQueue queue = new CommandQueue(() -> done.add("woken"));

    @Test
    void commandsRunInOrderAndOnlyTheFirstWakesTheLoop() {
        queue.post(() -> done.add("a"));
        queue.post(() -> done.add("b"));
        queue.take();
        assertThat(queue.isDue()).isFalse();
        queue.post(() -> done.add("c"));
        assertThat(done).containsExactly("woken", "a", "b", "woken");
    }

    @Test
    void writesAreCountedAndBounded() {
        assertThat(List.of(write("a"), write("b"), write("c"))).containsExactly(true, true, false);
        assertThat(queue.pendingBytes()).isEqualTo(20);
        assertThat(queue.take().writes()).isEqualTo(2);
        assertThat(queue.pendingBytes()).isZero();
    }

    @Test
    void sealingRunsWhatWasAcceptedAndRefusesTheRest() {
        write("a");
        queue.seal();
        assertThat(write("b")).isFalse();
        queue.take();
        assertThat(done).containsExactly("woken", "a");
    }

    private boolean write(String name) {
        return queue.post(
                new CommandQueue.Command() {
                    @Override
                    public void run() {
                        done.add(name);
                    }
                },
                1,
                10,
                2);
    }
}
