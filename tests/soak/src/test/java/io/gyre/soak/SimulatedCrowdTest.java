package io.gyre.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Server;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Simulation;
import io.gyre.tls.TlsIdentity;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.random.RandomGenerator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** {@code ./run simulate} runs more seeds through {@link #main}. */
class SimulatedCrowdTest {
    private static final int BUDGET_BYTES = 2 << 20;
    private static final Authority AUTHORITY = new Authority();
    private static final TlsIdentity IDENTITY = AUTHORITY.issue(Side.HOST);

    @Test
    void atTenTimesTheBudgetEveryHonestVisitorIsServedAndMemoryStaysBounded() {
        Simulation.run(2, SimulatedCrowdTest::play);
    }

    @Test
    void aWaiterAtTheEdgeOfItsCeilingIsNotGrantedAndRefusedWithoutEnd() {
        Simulation.replay(11, SimulatedCrowdTest::play);
    }

    private static void play(Simulation simulation) {
        RandomGenerator random = simulation.random();
        EventLoopGroup servers = simulation.group(
                EventLoopGroup.builder().loops(random.nextInt(1, 4)).maxBufferedBytes(BUDGET_BYTES));
        MemoryBudget budget = Reactor.of(servers.next()).budget;
        List<Server> listening = CrowdServer.start(servers, IDENTITY);
        var served = new Crowd(
                        simulation.group(1),
                        AUTHORITY.trust(),
                        listening.stream().map(Server::port).toList(),
                        BUDGET_BYTES)
                .visit(10, random);
        var most = new LongAccumulator(Math::max, 0);
        simulation.runUntil(() -> {
            most.accumulate(budget.totalBytes());
            return served.isDone() || simulation.elapsed().toMinutes() > 10;
        });
        assertThat(served).isCompleted();
        assertThat(most.get()).as("the most that was charged").isBetween(BUDGET_BYTES / 2L, BUDGET_BYTES * 2L);
        simulation.advance(Duration.ofMinutes(2));
        assertThat(listening).allMatch(server -> server.connections() == 0);
        assertThat(budget.totalBytes()).isZero();
    }

    /** Takes the number of seeds, and the first. */
    public static void main(String[] args) {
        long first = Long.parseLong(args[1]);
        LongStream.range(first, first + Long.parseLong(args[0]))
                .forEach(seed -> Simulation.replay(seed, SimulatedCrowdTest::play));
        System.out.println(args[0] + " crowds were served");
    }
}
