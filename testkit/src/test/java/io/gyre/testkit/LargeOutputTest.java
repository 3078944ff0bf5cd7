package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.ServerBootstrap;
import io.gyre.internal.loop.Reactor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Files and large messages, which wait by reference and pass byte stages a piece at a time. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LargeOutputTest {
    private static final int KIB = 1024;
    private static final int MIB = 1024 * KIB;

    private static Bytes content;
    private static FileRegion file;

    /** Changes nothing, but takes only whole blocks until the output ends. */
    private static class Blocks extends ByteStage {
        int blockBytes;
        int passedBytes;
        int passedAtEnd = -1;

        Blocks(int blockBytes) {
            this.blockBytes = blockBytes;
        }

        @Override
        protected void decode(Buffer in, Buffer out) {
            out.write(in);
        }

        @Override
        protected void encode(Buffer in, Buffer out) {
            int count = in.size() - in.size() % blockBytes;
            passedBytes += count;
            out.write(in, count);
        }

        @Override
        protected void onOutputEnd(Channel<Payload> channel) {
            passedAtEnd = passedBytes;
            blockBytes = 1;
        }
    }

    private static class Watcher implements ChannelHandler<Buffer, Payload> {
        Channel<Payload> channel;
        CloseReason reason;

        @Override
        public void onOpen(Channel<Payload> opened) {
            channel = opened;
        }

        @Override
        public void onRead(Channel<Payload> unused, Buffer in) {
            in.clear();
        }

        @Override
        public void onClose(Channel<Payload> unused, CloseReason why) {
            reason = why;
        }
    }

    /** A server's channel, and the bare socket at its other end. */
    private static final class Pair extends Watcher {
        final Peer peer;

        Pair(Simulation simulation, UnaryOperator<ServerBootstrap> settings, List<? extends ByteStage> stages)
                throws IOException {
            peer = simulation.connect(settings.apply(new ServerBootstrap(simulation.group(1)))
                    .pipeline(p -> stack(p, stages).handle(this))
                    .bind(0)
                    .join());
            simulation.runUntil(() -> channel != null);
        }
    }

    @BeforeAll
    static void makeFile(@TempDir Path folder) throws IOException {
        byte[] bytes = new byte[4 * MIB];
        new Random(1).nextBytes(bytes);
        content = Bytes.copyOf(bytes);
        file = FileRegion.of(Files.write(folder.resolve("file"), bytes));
    }

    @Test
    void anyMixOfWritesArrivesInOrderThroughAnyStagesAndAHandOver() {
        Simulation.run(60, simulation -> {
            var random = simulation.random();
            List<Blocks> stages = new ArrayList<>();
            for (int count = random.nextInt(3); count > 0; count--) {
                stages.add(new Blocks(new int[] {1, 16, 5000, 200_000}[random.nextInt(4)]));
            }
            List<CompletableFuture<Void>> receipts = new ArrayList<>();
            var worker = new Watcher();
            int admittedAt = random.nextInt(600 * KIB);
            int total = admittedAt + random.nextInt(600 * KIB);
            Peer peer = simulation.connect(new ServerBootstrap(simulation.group(1), simulation.group(1))
                    .admission(p -> stack(p, stages).handle((channel, in) -> {
                        in.clear();
                        writeMix(simulation, channel, 0, admittedAt, receipts);
                        channel.admit();
                    }))
                    .pipeline(p -> p.handle(worker))
                    .bind(0)
                    .join());
            peer.write("!");
            simulation.runUntil(() -> worker.channel != null);
            writeMix(simulation, worker.channel, admittedAt, total, receipts);
            worker.channel.close();

            assertSame(peer.read(), content.slice(0, total));
            assertThat(peer.state()).isEqualTo(Peer.State.EOF);
            assertThat(receipts).allSatisfy(receipt -> assertThat(receipt).isCompleted());
            for (Blocks stage : stages) {
                assertThat(stage.passedAtEnd).as("passed before onOutputEnd").isGreaterThan(total - 200_000);
            }
        });
    }

    @Test
    void aStageHearsOfTheEndOfOutputOnlyWhenItHasHadTheWholeFile() {
        Simulation.run(3, simulation -> {
            var stage = new Blocks(1);
            var pair = new Pair(simulation, server -> server, List.of(stage));
            pair.channel.write(file.slice(0, 2 * MIB));
            pair.channel.close();
            simulation.runUntilIdle();
            assertThat(stage.passedBytes).as("read ahead of a stalled peer").isLessThan(MIB);
            assertSame(pair.peer.read(), content.slice(0, 2 * MIB));
            assertThat(stage.passedAtEnd).isEqualTo(2 * MIB);
        });
    }

    @Test
    void aStageThatTakesNothingYetLetsTheLoopSleep() {
        Simulation.run(3, simulation -> {
            var waiting = new Blocks(Integer.MAX_VALUE);
            var pair = new Pair(simulation, server -> server, List.of(waiting, new Blocks(1)));
            pair.channel.write(file.slice(0, MIB));
            simulation.step(200);
            var reactor = Reactor.of(pair.channel.connection().loop());
            long turns = reactor.turns();
            simulation.step(200);
            assertThat(reactor.turns()).isEqualTo(turns);

            waiting.blockBytes = 1;
            assertSame(pair.peer.write("go").read(), content.slice(0, MIB));
        });
    }

    @Test
    void aStageThatYieldsLittleTakesAFileOverSeveralTurns() {
        Simulation.run(1, simulation -> {
            List<Long> turns = new ArrayList<>();
            var swallowing = new Blocks(1) {
                @Override
                protected void encode(Buffer in, Buffer out) {
                    turns.add(Reactor.of(connection().loop()).turns());
                    in.clear();
                }
            };
            new Pair(simulation, server -> server, List.of(swallowing))
                    .channel
                    .send(file)
                    .join();
            assertThat(turns.stream().distinct()).hasSizeGreaterThanOrEqualTo(4);
        });
    }

    @Test
    void behindStagesTheLimitExcusesFilesAndTheLargestMessageButNoMore() {
        Simulation.run(12, simulation -> {
            List<Blocks> stages =
                    simulation.seed() % 2 == 0 ? List.of(new Blocks(1)) : List.of(new Blocks(1), new Blocks(1));
            var pair = new Pair(simulation, server -> server.maxQueuedOutputBytes(50 * KIB), stages);
            if (simulation.seed() % 3 == 0) {
                pair.channel.write(file);
            }
            pair.channel.write(content);
            for (int i = 0; i < 4; i++) {
                simulation.runUntilIdle();
                pair.channel.write(content.slice(0, 10 * KIB));
            }
            simulation.runUntilIdle();
            assertThat(pair.reason).isNull();

            for (int i = 0; i < 2; i++) {
                pair.channel.write(content.slice(0, 10 * KIB));
            }
            simulation.runUntilIdle();
            assertThat(pair.reason).isNotNull();
            assertThat(pair.reason.message()).contains("maxQueuedOutputBytes");
        });
    }

    @Test
    void theLargestMessageStaysExcusedWhileThePeerKeepsUp() {
        Simulation.run(3, simulation -> {
            List<Boolean> accepted = new ArrayList<>();
            var stage = new Blocks(1);
            var pair = new Pair(
                    simulation,
                    server -> server.maxQueuedOutputBytes(50 * KIB).sendBufferBytes(8 * MIB),
                    List.of(stage));
            pair.channel.write(content);
            while (stage.passedBytes < content.size() && pair.reason == null) {
                simulation.step(1);
                accepted.add(pair.channel.write(Bytes.of("x")));
            }
            assertThat(pair.peer.read().size()).isEqualTo(content.size() + accepted.size());
            assertThat(pair.reason).isNull();
        });
    }

    @Test
    void aReceiptDoesNotWaitForTheFileBehindIt() {
        Simulation.run(5, simulation -> {
            var pair = new Pair(
                    simulation, server -> server.sendBufferBytes(2 * MIB), List.of(new Blocks(1), new Blocks(1)));
            var first = pair.channel.send(content.slice(0, MIB));
            var second = pair.channel.send(file.slice(0, 100 * KIB));
            var third = pair.channel.send(file);
            simulation.advance(Duration.ofSeconds(1));
            assertThat(first).isCompleted();
            assertThat(second).isCompleted();
            assertThat(third).isNotDone();

            simulation.runUntil(() -> pair.reason != null);
            assertThat(pair.reason.kind()).isEqualTo(CloseReason.Kind.TIMED_OUT);
            assertThat(third).isCompletedExceptionally();
        });
    }

    private static ChannelPipeline<Buffer, Payload> stack(
            ChannelPipeline<Buffer, Payload> pipeline, List<? extends ByteStage> stages) {
        var top = pipeline;
        for (ByteStage stage : stages) {
            top = top.add(stage);
        }
        return top;
    }

    private static void writeMix(
            Simulation simulation, Channel<Payload> channel, int from, int to, List<CompletableFuture<Void>> receipts) {
        var random = simulation.random();
        for (int at = from; at < to; ) {
            int end = Math.min(to, at + random.nextInt(1 << random.nextInt(20)));
            Payload part = switch (random.nextInt(3)) {
                case 0 -> file.slice(at, end);
                case 1 -> content.slice(at, end);
                default -> new Buffer().write(content.slice(at, end));
            };
            if (random.nextBoolean()) {
                receipts.add(channel.send(part));
            } else {
                channel.write(part);
            }
            at = end;
        }
    }

    private static void assertSame(Bytes actual, Bytes expected) {
        assertThat(Arrays.mismatch(actual.toArray(), expected.toArray()))
                .as("the first difference between %d bytes and the %d expected", actual.size(), expected.size())
                .isEqualTo(-1);
    }
}
