package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.SelectStrategy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class SelectorGuardTest {
    private final Rig rig = new Rig(Setup.NIO_CRAMPED);

    private final List<FaultySelector> selectors = new CopyOnWriteArrayList<>();
    private volatile Consumer<FaultySelector> onOpen = _ -> {};

    @ParameterizedTest
    @EnumSource
    void aSelectorThatMisbehavesUnderTrafficIsReplacedAndNothingIsLost(FaultySelector.Fault fault) throws Exception {
        var group = group(512, SelectStrategy.block());
        var server = Rig.bind(rig.server(group, group)
                .pipeline(p -> p.add(Codecs.fixedLength(1024)).handle((channel, frame) -> channel.write(frame))));
        int rounds = 5;
        int part = 64 * 1024;
        List<Socket> clients = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            clients.add(rig.connect(server));
            byte[] bytes = Wire.random(part, round);
            for (Socket client : clients) {
                client.getOutputStream().write(bytes, 0, part / 2 + 1);
            }
            selectors.getLast().misbehave(fault);
            clients.add(rig.connect(server));
            clients.getLast().getOutputStream().write(bytes, 0, part / 2 + 1);
            for (Socket client : clients) {
                client.getOutputStream().write(bytes, part / 2 + 1, part / 2 - 1);
            }
            for (Socket client : clients) {
                assertThat(client.getInputStream().readNBytes(part)).isEqualTo(bytes);
            }
        }
        assertThat(server.connections()).isEqualTo(clients.size());
        assertThat(selectors).hasSize(rounds + 1);
        assertThat(selectors.subList(0, rounds)).noneMatch(Selector::isOpen);
        assertThat(rig.warnings)
                .hasSize(rounds)
                .allMatch(warning -> warning.getMessage().startsWith("Replaced the selector"));
        Rig.assertSleeps(group.next());
    }

    @Test
    void theSelectorIsReplacedExactlyAtTheThreshold() {
        onOpen = selector -> selector.misbehave(selectors.isEmpty() ? FaultySelector.Fault.RETURNS_NOTHING : null);
        group(20, SelectStrategy.block());
        Rig.await("it is replaced", () -> selectors.size() == 2);
        assertThat(selectors.getFirst().faultyPolls).hasValue(20);
    }

    @Test
    void aThresholdOfZeroTurnsTheGuardOff() {
        group(0, SelectStrategy.block());
        assertPollsOnWithoutRebuilding();
    }

    @Test
    void pollsThatDoNotWaitDoNotCount() {
        group(4, SelectStrategy.busyWait());
        assertPollsOnWithoutRebuilding();
    }

    @Test
    void wakeUpsAndInterruptsDoNotCount() throws Exception {
        EventLoop loop = group(16, SelectStrategy.block()).next();
        for (int i = 0; i < 2000; i++) {
            Rig.callOn(loop, () -> null);
        }
        Thread thread = Internals.thread(loop);
        for (int i = 0; i < 100; i++) {
            thread.interrupt();
            Rig.await("the interrupt is taken", () -> !thread.isInterrupted());
        }
        assertThat(selectors).hasSize(1);
    }

    @Test
    void aFullTimeoutResetsTheCount() throws Exception {
        EventLoop loop = group(8, SelectStrategy.block()).next();
        var rounds = new AtomicInteger();
        // A wake-up that does not come through the loop looks like one early return.
        Loops.forEver(task -> loop.schedule(task, 2, MILLISECONDS), () -> {
            selectors.getLast().wakeup();
            rounds.incrementAndGet();
        });
        Rig.await("many more than the threshold have passed", () -> rounds.get() > 40);
        assertThat(selectors).hasSize(1);
    }

    static Stream<SelectStrategy> strategies() {
        return Stream.of(
                SelectStrategy.block(),
                SelectStrategy.spinThenBlock(Duration.ofNanos(50_000)),
                SelectStrategy.busyWait());
    }

    @ParameterizedTest
    @MethodSource("strategies")
    void aHealthyLoopNeverRebuilds(SelectStrategy strategy) throws Exception {
        var group = group(4, strategy);
        var server = Rig.bind(rig.server(group, group).pipeline(Loops.ECHO));
        group.next().scheduleAtFixedRate(() -> {}, Duration.ZERO, Duration.ofNanos(300_000));
        for (int i = 0; i < 50; i++) {
            try (var client = rig.connect(server)) {
                Loops.assertEchoes(client);
                Loops.awaitTimer(group.next(), 1);
            }
        }
        assertThat(selectors).hasSize(1);
    }

    @Test
    void aLoopWhoseEverySelectorThrowsFailsRatherThanSpins() {
        onOpen = selector -> selector.misbehave(FaultySelector.Fault.THROWS);
        var group = group(512, SelectStrategy.block());
        assertThatThrownBy(() -> Rig.await(group.terminated())).hasRootCauseMessage("the selector broke");
        assertThat(selectors).hasSizeBetween(2, 10).noneMatch(Selector::isOpen);
    }

    @Test
    void readinessThatIsReportedInTwoPartsIsServedInOneTurn() throws Exception {
        onOpen = selector -> selector.reportsApart = true;
        var group = group(512, SelectStrategy.block());
        var reactor = Internals.reactor(group.next());
        var readInTurn = new CompletableFuture<Long>();
        var accepted = Accepted.raw(rig, rig.server(group, group), new Probe<>((_, in) -> {
            in.clear();
            readInTurn.complete(reactor.turns());
        }));
        accepted.channel().write(Bytes.copyOf(new byte[16 << 20]));
        Loops.awaitTimer(group.next(), 100);
        long heldInTurn = HeldLoop.during(group.next(), () -> {
            accepted.peer().setSoTimeout(200);
            assertThatThrownBy(accepted.peer().getInputStream()::readAllBytes)
                    .isInstanceOf(SocketTimeoutException.class);
            Wire.write(accepted.peer(), "x");
            return reactor.turns();
        });
        assertThat(Rig.await(readInTurn)).isEqualTo(heldInTurn + 1);
        assertThat(selectors.getFirst().splitReports).hasPositiveValue();
    }

    private void assertPollsOnWithoutRebuilding() {
        FaultySelector selector = selectors.getFirst();
        selector.misbehave(FaultySelector.Fault.RETURNS_NOTHING);
        Rig.await(
                "it has polled on, or is replaced", () -> selector.faultyPolls.get() > 10_000 || selectors.size() > 1);
        assertThat(selectors).hasSize(1);
    }

    private EventLoopGroup group(int threshold, SelectStrategy strategy) {
        return rig.group(builder ->
                Internals.withTransport(builder.selectStrategy(strategy), Internals.nio(threshold, () -> {
                    var selector = new FaultySelector();
                    onOpen.accept(selector);
                    selectors.add(selector);
                    return selector;
                })));
    }
}
