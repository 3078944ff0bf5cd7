package io.gyre.contract.promises;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

class CloseDeliversTest {
    private static final Duration FOREVER = Duration.ofHours(1);

    @OnEveryIo
    void closeSendsAllThatWasWrittenAndEndsAtThePeersEof(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().closeTimeout(FOREVER));
        end.channel().write(Bulk.tooMuch(rig));
        end.channel().close();
        Bulk.expectThenEof(end.peer(), Bulk.tooMuch(rig));
        assertThat(end.handler().closed).isNotDone();
        end.peer().close();
        end.handler().assertEnded(Kind.CLOSED, false);
    }

    @OnEveryIo
    void noMessageIsDeliveredAfterAnotherThreadsCloseHasReturned(Rig rig) throws Exception {
        var closed = new CompletableFuture<Void>();
        var end = Accepted.lines(rig, new Probe<>((_, _) -> Rig.await(closed)));
        Wire.write(end.peer(), "a\nb\n");
        end.handler().next();
        end.channel().close();
        closed.complete(null);
        end.peer().shutdownOutput();
        end.handler().reason();
        assertThat(end.handler().events).containsExactly("open", "read a", "close");
    }

    @OnEveryIo
    void anAnswerSurvivesACloseInTheMiddleOfAnUpload(Rig rig) throws Exception {
        Bytes answer = Bulk.noise(100 * KIB);
        var end = Accepted.raw(rig, rig.server().closeTimeout(FOREVER), new Probe<>((channel, _) -> {
            channel.write(answer);
            channel.close();
        }));
        Rig.await(Bulk.upload(end.peer(), Bulk.noise(10 * MIB)));
        Bulk.expectThenEof(end.peer(), answer);
    }

    @OnEveryIo
    void closingUnblocksAPeerThatWritesBeforeItReads(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server().closeTimeout(FOREVER));
        end.onLoop(end.channel()::pauseReading);
        var upload = Bulk.upload(end.peer(), Bulk.noise(16 * MIB));
        Rig.await("the upload has begun", () -> Internals.chargedBytes(end.loop()) > 0);
        end.channel().write(Bulk.tooMuch(rig));
        assertThat(upload).isNotDone();
        end.channel().close();
        Rig.await(upload);
        Bulk.expectThenEof(end.peer(), Bulk.tooMuch(rig));
    }

    @OnEveryIo
    void thePeersEofClosesTheChannelOnlyAfterItsRequestsAreAnswered(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server(), new Probe<>((channel, in) -> {
            in.clear();
            channel.write(Bulk.tooMuch(rig));
        }));
        Wire.write(end.peer(), "?");
        end.peer().shutdownOutput();
        Bulk.expectThenEof(end.peer(), Bulk.tooMuch(rig));
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
    }

    @OnEveryIo
    void aHalfOpenChannelHearsOneEofSleepsAndCanStillReply(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.handler().halfOpen = true;
        end.peer().shutdownOutput();
        end.handler().awaitEvent("eof");
        end.channel().pauseReading();
        end.channel().resumeReading();
        Rig.assertSleeps(end.loop());
        end.channel().write("late");
        end.channel().shutdownOutput();
        assertThat(Wire.readToEof(end.peer())).isEqualTo("late\n");
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
        assertThat(end.handler().events).containsExactly("open", "eof", "close");
    }

    @OnEveryTransport
    void aHalfOpenChannelWhosePeerHasGoneEndsWhenItWrites(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.handler().halfOpen = true;
        end.peer().close();
        end.handler().awaitEvent("eof");
        Rig.await("a write is refused", () -> !end.channel().write("anyone?"));
        end.handler().assertEnded(Kind.CONNECTION_LOST, true);
    }

    @OnEveryIo
    void afterShutdownOutputAChannelRefusesWritesAndGoesOnReading(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.handler().halfOpen = true;
        end.channel().write("last");
        end.channel().shutdownOutput();
        assertThat(end.channel().write("refused")).isFalse();
        assertThat(Wire.readToEof(end.peer())).isEqualTo("last\n");
        Wire.write(end.peer(), "more\n");
        end.peer().close();
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
        assertThat(end.handler().events).containsExactly("open", "read more", "eof", "close");
    }

    @OnEveryIo
    void abortResetsTheConnection(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.channel().abort();
        end.handler().assertEnded(Kind.ABORTED, false);
        assertThat(Bulk.readToReset(end.peer())).isEmpty();
    }

    @OnEveryIo
    void abortDropsWhatWasWrittenInTheSameTurn(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.onLoop(() -> {
            end.channel().write("dropped");
            end.channel().abort();
        });
        end.handler().assertEnded(Kind.ABORTED, true);
        assertThat(Bulk.readToReset(end.peer())).isEmpty();
    }

    @OnEveryIo
    void aSendCutShortShowsThePeerOnlyAPrefixThoughItsStorageIsReused(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        var scribbler = Accepted.raw(rig, rig.server());
        end.channel().write(new Buffer().write(Bulk.tooMuch(rig)));
        Bulk.expect(end.peer(), Bulk.noise(1));
        end.onLoop(() -> {
            end.channel().close();
            end.channel().abort();
            scribbler.channel().write(new Buffer().write(new byte[MIB]));
        });
        end.handler().assertEnded(Kind.ABORTED, true);
        scribbler.onLoop(() -> scribbler.channel().write(new Buffer().write(new byte[8 * MIB])));
        byte[] rest = Bulk.readToReset(end.peer());
        Bulk.assertSame(rest, Bulk.tooMuch(rig).slice(1, rest.length + 1));
    }

    /** All of it fits in the kernel's buffers, so the close is waiting for the peer's EOF long before it has read all. */
    @OnEveryTransport
    void aSteadyReaderThatSendsHeartbeatsGetsEverythingLongAfterCloseTimeout(Rig rig) throws Exception {
        var accepted = Accepted.raw(rig, rig.server().closeTimeout(Duration.ofMillis(200L * Program.SLOWNESS)));
        Bytes all = Bulk.noise(Bulk.scaled(rig, 1 << 20));
        accepted.channel().write(all);
        accepted.channel().close();
        for (int from = 0, step = all.size() / 32; from < all.size(); from += step) {
            Bulk.expect(accepted.peer(), all.slice(from, from + step));
            if (from < all.size() / 2) {
                Wire.write(accepted.peer(), "beat");
            }
            Thread.sleep(25);
        }
        accepted.peer().close();
        accepted.handler().assertEnded(Kind.CLOSED, false);
    }
}
