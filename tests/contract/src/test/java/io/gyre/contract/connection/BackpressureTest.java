package io.gyre.contract.connection;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

class BackpressureTest {
    @OnEveryIo
    void aPeerThatAsksWithoutReadingIsPausedUntilItReadsAndDelaysNobodyElse(Rig rig) throws Exception {
        var answered = new AtomicLong();
        String answer = "x".repeat(8 * KIB - 1);
        int requests = Bulk.tooMuch(rig).size() / (8 * KIB);
        var end = Accepted.lines(rig, new Probe<>((channel, _) -> {
            answered.incrementAndGet();
            channel.write(answer);
        }));
        Wire.write(end.peer(), "?\n".repeat(requests));
        assertThat(Bulk.awaitStandstill(answered)).isLessThan(requests);

        var other = Accepted.lines(rig, new Probe<>(Channel::write));
        Wire.write(other.peer(), "hello\n");
        assertThat(Wire.readLine(other.peer())).isEqualTo("hello");
        Bulk.expect(end.peer(), Bytes.of((answer + "\n").repeat(requests)));
    }

    @OnEveryTransport
    void aLargeReadIsNotAnsweredFarPastTheHighMark(Rig rig) throws Exception {
        int requests = rig.setup.cramped ? 32 : 1024;
        String request = "?".repeat(KIB - 1);
        String batch = (request + "\n").repeat(requests);
        var repeats = new AtomicInteger(1);
        var inOneTurn = new AtomicInteger();
        var most = new AtomicInteger();
        var end = Accepted.lines(rig, new Probe<>((channel, line) -> {
            assertThat(channel.isWritable()).isTrue();
            channel.loop().execute(() -> inOneTurn.set(0));
            most.accumulateAndGet(inOneTurn.incrementAndGet(), Math::max);
            channel.write(line.repeat(repeats.get()));
        }));
        // The first two batches open the receive window.
        for (int times : new int[] {1, 1, 16}) {
            repeats.set(times);
            // As a task, it follows those that end the last batch's count.
            end.onLoop(() -> most.set(0));
            var written = CompletableFuture.runAsync(
                    () -> assertThatCode(() -> Wire.write(end.peer(), batch)).doesNotThrowAnyException());
            Bulk.expect(end.peer(), Bytes.of((request.repeat(times) + "\n").repeat(requests)));
            Rig.await(written);
        }
        assertThat(most).hasValueLessThanOrEqualTo(3 * 256 / 16);
    }

    @OnEveryIo
    void outputFilledByAnotherProducerDoesNotPauseReading(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.onLoop(() -> end.channel().write(tooLong(rig)));
        for (String line : List.of("a", "b")) {
            Wire.write(end.peer(), line + "\n");
            assertThat(end.handler().next()).isEqualTo(line);
        }
        assertThat(end.channel().isWritable()).isFalse();
    }

    @OnEveryIo
    void aClientGoesOnReadingWhenItsAnswersFillItsOutput(Rig rig) throws Exception {
        var listener = rig.closeLater(new ServerSocket(0, 1, Rig.LOOPBACK));
        var handler = new Probe<String, String>((channel, _) -> channel.write(tooLong(rig)));
        var channel = Rig.await(rig.client()
                .<String>pipeline(p -> p.add(Codecs.lines(16 * MIB)).handle(handler))
                .connect(new InetSocketAddress(Rig.LOOPBACK, listener.getLocalPort())));
        Wire.write(rig.closeLater(listener.accept()), "a\nb\n");
        handler.awaitEvent("read b");
        assertThat(channel.isWritable()).isFalse();
    }

    @OnEveryIo
    void resumingDoesNotUndoThePauseForFullOutput(Rig rig) throws Exception {
        var end = pausedForBothReasons(rig);
        end.channel().resumeReading();
        assertSecondLineWaits(end);
        Bulk.expect(end.peer(), Bytes.of(tooLong(rig)));
        end.handler().awaitEvent("read second");
    }

    @OnEveryIo
    void drainingDoesNotUndoTheHandlersPause(Rig rig) throws Exception {
        var end = pausedForBothReasons(rig);
        Bulk.expect(end.peer(), Bytes.of(tooLong(rig)));
        Rig.await(end.channel().drained());
        assertSecondLineWaits(end);
        end.channel().resumeReading();
        end.handler().awaitEvent("read second");
    }

    @OnEveryIo
    void aChannelIsWritableUpToTheHighMarkAndHearsWhenItIsAgain(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().waterMarks(10, 100));
        end.onLoop(() -> {
            end.channel().write(Bulk.noise(100));
            assertThat(end.channel().isWritable()).isTrue();
            end.channel().write(Bulk.noise(1));
            assertThat(end.channel().isWritable()).isFalse();
        });
        Rig.await("onWritable", end.handler().writable::tryAcquire);
        assertThat(end.channel().isWritable()).isTrue();
    }

    @OnEveryIo
    void writesThatWaitForTheLoopCountAgainstWritability(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().waterMarks(100, 1000));
        end.whileLoopIsBusy(() -> {
            end.channel().write(Bulk.noise(600));
            assertThat(end.channel().isWritable()).isTrue();
            end.channel().write(Bulk.noise(600));
            assertThat(end.channel().isWritable()).isFalse();
        });
        Rig.await("onWritable", end.handler().writable::tryAcquire);
        assertThat(end.channel().isWritable()).isTrue();
    }

    @OnEveryIo
    void aProducerOnAnotherThreadThatWaitsForOnWritableIsAlwaysWoken(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().waterMarks(KIB, 2 * KIB));
        Bytes all = Bulk.tooMuch(rig);
        Thread.startVirtualThread(() -> {
            for (int at = 0; at < all.size(); at += KIB) {
                while (!end.channel().isWritable()) {
                    Rig.await("onWritable", end.handler().writable::tryAcquire);
                }
                end.channel().write(all.slice(at, at + KIB));
            }
        });
        Bulk.expect(end.peer(), all);
    }

    @OnEveryIo
    void aProducerThatWritesPastTheHighMarkFromOnWritableIsCalledAgain(Rig rig) throws Exception {
        Bytes all = Bulk.tooMuch(rig);
        var end = Accepted.raw(rig, rig.server(), new Probe<>() {
            int at;

            @Override
            public void onOpen(Channel<Payload> channel) throws Exception {
                super.onOpen(channel);
                onWritable(channel);
            }

            @Override
            public void onWritable(Channel<Payload> channel) {
                for (; at < all.size() && channel.isWritable(); at += 4 * KIB) {
                    channel.write(all.slice(at, at + 4 * KIB));
                }
            }
        });
        Bulk.expect(end.peer(), all);
    }

    @OnEveryIo
    void sendAndDrainedCompleteOnlyWhenTheKernelHasTakenTheirBytes(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        var small = end.channel().send(Bytes.of("a"));
        var large = end.channel().send(Bulk.tooMuch(rig));
        var drained = end.channel().drained();
        var drainedOnLoop = Rig.callOn(end.loop(), end.channel()::drained);
        Rig.await(small);
        Bulk.expect(end.peer(), Bytes.of("a"));
        end.onLoop(() -> {});
        assertThat(List.of(large, drained, drainedOnLoop)).noneMatch(CompletableFuture::isDone);
        Bulk.expect(end.peer(), Bulk.tooMuch(rig));
        Rig.await(CompletableFuture.allOf(large, drained, drainedOnLoop));
    }

    @OnEveryIo
    void pausingAndResumingUnderLoadNeverStallsTheStream(Rig rig) throws Exception {
        int count = 100_000;
        var read = new AtomicInteger();
        var end = Accepted.raw(rig, rig.server(), new Probe<>((channel, in) -> {
            in.skip(Math.min(in.size(), 16));
            channel.pauseReading();
            if (read.incrementAndGet() % 100 == 0) {
                Thread.startVirtualThread(channel::resumeReading);
            } else {
                channel.connection().loop().execute(channel::resumeReading);
            }
        }));
        Rig.await(Bulk.upload(end.peer(), Bulk.noise(16 * count)));
        end.peer().shutdownOutput();
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
        assertThat(read).hasValueGreaterThanOrEqualTo(count);
    }

    @OnEveryIo
    void noMessageIsDeliveredAfterAnotherThreadsPauseHasReturned(Rig rig) throws Exception {
        var paused = new CompletableFuture<Void>();
        var end = Accepted.lines(rig, new Probe<>((_, _) -> Rig.await(paused)));
        Wire.write(end.peer(), "first\nsecond\n");
        end.handler().next();
        end.channel().pauseReading();
        paused.complete(null);
        assertSecondLineWaits(end);
    }

    @OnEveryTransport
    void nearTheTotalEvenASmallBacklogIsUnwritableUntilMemoryIsFreed(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.maxBufferedBytes(16 * MIB));
        var bootstrap = rig.server(group, group).sendBufferBytes(4 * KIB).waterMarks(2 * MIB, 4 * MIB);
        var hog = Accepted.raw(rig, bootstrap);
        var modest = Accepted.raw(rig, bootstrap);
        hog.channel().write(Bulk.noise(13 * MIB));
        modest.channel().write(Bulk.noise(MIB));
        Rig.await(
                "it is held back",
                () -> modest.channel().write(Bulk.noise(1)) && !modest.channel().isWritable());
        assertThat(hog.channel().isOpen()).isTrue();
        hog.channel().abort();
        Rig.await("onWritable", modest.handler().writable::tryAcquire);
    }

    private static String tooLong(Rig rig) {
        return "x".repeat(Bulk.tooMuch(rig).size());
    }

    private static Accepted<String, String> pausedForBothReasons(Rig rig) throws Exception {
        var end = Accepted.lines(rig, new Probe<>((channel, line) -> {
            if (line.equals("first")) {
                channel.write(tooLong(rig));
                channel.pauseReading();
            }
        }));
        Wire.write(end.peer(), "first\nsecond\n");
        end.handler().next();
        end.onLoop(() -> {});
        return end;
    }

    private static void assertSecondLineWaits(Accepted<String, String> end) throws Exception {
        Rig.callOn(end.loop(), () -> null);
        Thread.sleep(30);
        assertThat(end.handler().events).containsExactly("open", "read first");
    }
}
