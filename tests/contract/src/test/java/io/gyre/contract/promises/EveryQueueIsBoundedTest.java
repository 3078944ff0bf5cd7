package io.gyre.contract.promises;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** The hard limits and deadlines. {@link BackpressureTest} has what keeps a channel away from them. */
class EveryQueueIsBoundedTest {
    private static final Duration SHORT = Duration.ofMillis(150);

    @OnEveryIo
    void aSmallLimitOnOutputStillExcusesOneMessage(Rig rig) throws Exception {
        var client = rig.connect(Rig.bind(rig.server()
                .maxQueuedOutputBytes(20_000)
                .pipeline(p -> p.add(Codecs.lines()).handle((channel, _) -> channel.write("x".repeat(30_000))))));
        Wire.write(client, "go\n");
        assertThat(client.getInputStream().readNBytes(30_001)).endsWith('x', '\n');
    }

    @OnEveryIo
    void tooMuchQueuedOutputAbortsTheChannel(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().maxQueuedOutputBytes(MIB));
        fill(end, 16 * MIB);
        assertPassed(end, Kind.LIMIT_EXCEEDED, "maxQueuedOutputBytes", true);
        Bulk.readToReset(end.peer());
    }

    @OnEveryIo
    void theOutputLimitIgnoresTheLargestMessage(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().maxQueuedOutputBytes(KIB));
        end.onLoop(() -> {
            end.channel().write(Bytes.of("head"));
            end.channel().write(Bulk.tooMuch(rig));
            end.channel().write(Bytes.of("tail"));
        });
        Bulk.expect(end.peer(), Bytes.of("head"));
        Bulk.expect(end.peer(), Bulk.tooMuch(rig));
        Bulk.expect(end.peer(), Bytes.of("tail"));
    }

    @OnEveryIo
    void aLargeMessageThatHasBeenSentNoLongerExcusesABacklog(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().sendBufferBytes(128 * KIB).maxQueuedOutputBytes(4 * MIB));
        end.peer().setReceiveBufferSize(128 * KIB);
        end.channel().write(Bulk.noise(16 * MIB));
        fill(end, 3 * MIB);
        Bulk.expect(end.peer(), Bulk.noise(16 * MIB));
        fill(end, 8 * MIB);
        assertThat(end.channel().isOpen())
                .as("open with 10 MiB of small messages queued")
                .isFalse();
        assertPassed(end, Kind.LIMIT_EXCEEDED, "maxQueuedOutputBytes", true);
    }

    @OnEveryIo
    void tooMuchUnreadInputClosesTheChannel(Rig rig) throws Exception {
        var unread = new AtomicInteger();
        var end = Accepted.raw(
                rig, rig.server().maxUnreadInputBytes(10_000), new Probe<>((_, in) -> unread.set(in.size())));
        end.peer().getOutputStream().write(new byte[10_000]);
        Rig.await("the input is at its limit", () -> unread.get() == 10_000);
        assertThat(Rig.callOn(end.loop(), end.channel()::isOpen)).isTrue();
        end.peer().getOutputStream().write(0);
        assertThat(Wire.readToEof(end.peer())).isEmpty();
        end.peer().close();
        assertPassed(end, Kind.LIMIT_EXCEEDED, "maxUnreadInputBytes", false);
    }

    @OnEveryIo
    void aPausedChannelLeavesAFloodWithThePeer(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        end.onLoop(end.channel()::pauseReading);
        var upload = Bulk.upload(end.peer(), Bulk.noise(16 * MIB));
        var budget = Internals.reactor(end.loop()).budget;
        Rig.await("some input waits", () -> budget.totalBytes() > 0);
        Thread.sleep(50);
        assertThat(budget.totalBytes()).isLessThan(4 * MIB);
        assertThat(upload).isNotDone();
        end.channel().resumeReading();
        Rig.await(upload);
    }

    @OnEveryIo
    void tooManyWritesWaitingForTheLoopCloseTheChannelAfterThoseAccepted(Rig rig) throws Exception {
        var end = Accepted.lines(rig, rig.server().maxPendingWrites(10), new Probe<>());
        end.whileLoopIsBusy(() -> {
            for (int i = 0; i < 12; i++) {
                assertThat(end.channel().write("x")).isEqualTo(i < 10);
            }
        });
        assertThat(Wire.readToEof(end.peer())).isEqualTo("x\n".repeat(10));
        end.peer().close();
        assertPassed(end, Kind.LIMIT_EXCEEDED, "maxPendingWrites", false);
    }

    @OnEveryIo
    void aPeerThatStopsReadingTimesOut(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().writeTimeout(SHORT));
        var sent = end.channel().send(Bulk.noise(16 * MIB));
        end.peer().getInputStream().skipNBytes(10_000);
        assertPassed(end, Kind.TIMED_OUT, "writeTimeout", true);
        assertThatThrownBy(() -> Rig.await(sent)).hasCauseInstanceOf(ChannelClosedException.class);
    }

    @OnEveryIo
    void aCloseTowardsAPeerThatNeverReadsTimesOut(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().writeTimeout(SHORT));
        end.channel().write(Bulk.noise(16 * MIB));
        end.channel().close();
        assertPassed(end, Kind.TIMED_OUT, "writeTimeout", true);
        Bulk.readToReset(end.peer());
    }

    @OnEveryIo
    void aSlowButSteadyReaderIsNotTakenForStalled(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().writeTimeout(Duration.ofMillis(1200)));
        end.peer().setReceiveBufferSize(64 * KIB);
        var sent = end.channel().send(Bulk.noise(16 * MIB));
        long until = System.nanoTime() + Duration.ofMillis(1800).toNanos();
        while (System.nanoTime() - until < 0) {
            end.peer().getInputStream().skipNBytes(16 * KIB);
            Thread.sleep(10);
        }
        assertThat(sent).isNotDone();
        assertThat(end.channel().isOpen()).isTrue();
    }

    @OnEveryIo
    void aCloseWaitsForThePeersEofOnlyUntilCloseTimeout(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().closeTimeout(SHORT));
        long start = System.nanoTime();
        end.channel().close();
        CloseReason reason = end.handler().reason();
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(SHORT.toNanos());
        assertThat(reason.unsent()).isFalse();
        assertThat(reason.message()).contains("closeTimeout");
    }

    @OnEveryIo
    void bytesSharedByManyChannelsCountOnceInTheTotal(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.maxBufferedBytes(32 * MIB));
        Bytes shared = Bulk.noise(16 * MIB);
        List<Channel<Payload>> channels = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            var end = Accepted.raw(rig, rig.server(group, group));
            end.onLoop(() -> end.channel().write(shared));
            channels.add(end.channel());
        }
        assertThat(Rig.callOn(group.next(), () -> Internals.chargedBytes(group.next())))
                .isBetween(16L * MIB, 24L * MIB);
        assertThat(channels).allMatch(Channel::isOpen);
    }

    @OnEveryIo
    void unreadInputCountsInTheTotal(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.maxBufferedBytes(MIB));
        var end = Accepted.raw(rig, rig.server(group, group), new Probe<>());
        var _ = Bulk.upload(end.peer(), Bulk.noise(4 * MIB));
        assertPassed(end, Kind.LIMIT_EXCEEDED, "maxBufferedBytes", false);
    }

    /** Writes small messages, whether or not there is room. */
    private static void fill(Accepted<Buffer, Payload> end, int bytes) throws Exception {
        end.onLoop(() -> {
            for (int written = 0; written < bytes; written += 8 * KIB) {
                end.channel().write(Bulk.noise(8 * KIB));
            }
        });
    }

    private static void assertPassed(Accepted<?, ?> end, Kind kind, String setting, boolean unsent) throws Exception {
        end.handler().assertEnded(kind, unsent);
        assertThat(end.handler().reason().message()).contains(setting);
    }
}
