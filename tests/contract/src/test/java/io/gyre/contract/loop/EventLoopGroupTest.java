package io.gyre.contract.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EventLoopGroupTest {
    private final Rig rig = new Rig(Setup.NIO);

    @Test
    void threadsAreNamedAfterTheGroupAndEndWithIt() throws Exception {
        var group = rig.group(builder -> builder.loops(2).name("edge").daemon(true));
        List<Thread> threads = new ArrayList<>();
        for (EventLoop loop : group.loops()) {
            threads.add(Rig.callOn(loop, Thread::currentThread));
            assertThat(Rig.callOn(group.loops().getFirst(), loop::inEventLoop)).isEqualTo(threads.size() == 1);
        }
        assertThat(threads)
                .allMatch(Thread::isDaemon)
                .extracting(Thread::getName)
                .containsExactly("edge-0", "edge-1");
        group.close();
        assertThat(threads).noneMatch(Thread::isAlive);
    }

    @Test
    void byDefaultEachCoreGetsALoopThatKeepsTheJvmAlive() throws Exception {
        try (var group = new EventLoopGroup();
                var other = new EventLoopGroup(1)) {
            assertThat(group.loops()).hasSize(Runtime.getRuntime().availableProcessors());
            Thread thread = Rig.callOn(group.next(), Thread::currentThread);
            assertThat(thread.isDaemon()).isFalse();
            assertThat(thread.getName())
                    .matches("gyre-\\d+-0")
                    .isNotEqualTo(other.next().toString());
        }
    }

    @Test
    void nextGivesTheLoopsInTurn() {
        var group = rig.group(builder -> builder.loops(3));
        for (int round = 0; round < 3; round++) {
            assertThat(Stream.generate(group::next).limit(3)).containsExactlyElementsOf(group.loops());
        }
    }

    @Test
    void completingTheTerminationFutureMisleadsNobodyElse() {
        rig.group().terminated().complete(null);
        assertThat(rig.group().terminated()).isNotDone();
    }

    @Test
    void whenOneLoopCannotStartTheBuildFailsAndTheOthersEnd() {
        List<Thread> threads = new CopyOnWriteArrayList<>();
        var provider = Internals.nio(0, () -> {
            threads.add(Thread.currentThread());
            if (Thread.currentThread().getName().endsWith("-1")) {
                throw new IOException("no more selectors");
            }
            return Selector.open();
        });
        assertThatThrownBy(() -> rig.group(builder -> Internals.withTransport(builder.loops(3), provider)))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("no more selectors");
        assertThat(threads).hasSize(3);
        Rig.await("the threads have ended", () -> threads.stream().noneMatch(Thread::isAlive));
    }
}
