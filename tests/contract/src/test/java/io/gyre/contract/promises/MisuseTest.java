package io.gyre.contract.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.PassingStage;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** Mistakes with stages, pipelines and channels. {@link NothingToReleaseTest} has those with buffers. */
class MisuseTest {
    @OnEveryIo
    void aStageWhoseConnectionHasClosedTakesItsBytesToNoOther(Rig rig) throws Exception {
        var shared = Codecs.lines();
        var handler = new Recorder<String, String>();
        Initializer reusing = p -> p.add(shared).handle(handler);
        Packets.exchange(rig, reusing, "half a secret");
        handler.reason();

        assertRefused(rig, rig.connect(rig.serve(reusing)), "already in a pipeline");
        assertThat(handler.messages).isEmpty();
    }

    @OnEveryIo
    void aStageCannotBeTwiceInOnePipeline(Rig rig) throws Exception {
        var stage = new PassingStage<String, String>();
        var server = rig.serve(p -> p.add(Codecs.lines()).add(stage).add(stage).handle(new Echoer<>()));
        assertRefused(rig, rig.connect(server), "already in a pipeline");
    }

    @OnEveryIo
    void aStageCannotBeTheHandler(Rig rig) throws Exception {
        var server = rig.serve(p -> p.add(Codecs.lines()).handle(new PassingStage<>()));
        assertRefused(rig, rig.connect(server), "pass it to add");
    }

    @OnEveryIo
    void aFinishedPipelineIsRefusedForASecondConnectionAndGoesOnServingTheFirst(Rig rig) throws Exception {
        var kept = new AtomicReference<ChannelPipeline.Ready<String>>();
        var server = rig.serve(p -> {
            kept.compareAndSet(null, p.add(Codecs.lines()).handle(new Echoer<>()));
            return kept.get();
        });
        var first = rig.connect(server);
        Loops.assertEchoes(first);
        assertRefused(rig, rig.connect(server), "the pipeline that it was given");
        Loops.assertEchoes(first);
    }

    @OnEveryIo
    void aKeptPipelineGivesNoMessageToASecondConnectionsHandler(Rig rig) throws Exception {
        var kept = new AtomicReference<ChannelPipeline<String, String>>();
        var second = new Echoer<String>();
        var server = rig.serve(p -> {
            boolean isFirst = kept.compareAndSet(null, p.add(Codecs.lines()));
            return kept.get().handle(isFirst ? new Echoer<>() : second);
        });
        var first = rig.connect(server);
        Loops.assertEchoes(first);
        var refused = rig.connect(server);
        assertThat(Wire.readToEof(refused)).isEmpty();

        Loops.assertEchoes(first);
        assertThat(second.messages).isEmpty();
        assertRefused(rig, refused, "already has a handler");
    }

    @OnEveryIo
    void aStageRefusesItsLoopsMethodsOnAnotherThread(Rig rig) throws Exception {
        var stage = new PassingStage<String, String>() {
            final List<Runnable> calls = List.of(
                    this::next,
                    this::peerSilence,
                    this::ownSilence,
                    () -> holdOutput(1),
                    () -> setAlarm(Duration.ZERO));
        };
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).add(stage).handle(new Echoer<>())));
        Loops.assertEchoes(client);
        for (Runnable call : stage.calls) {
            assertThatIllegalStateException().isThrownBy(call::run).withMessageContaining("only");
        }
        Loops.assertEchoes(client);
    }

    @OnEveryIo
    void aNullMessageIsRefusedAndTheChannelGoesOn(Rig rig) throws Exception {
        var end = Accepted.lines(rig, new Probe<>(Channel::write));
        Runnable writeNulls = () -> {
            assertThatNullPointerException().isThrownBy(() -> end.channel().write(null));
            assertThatNullPointerException().isThrownBy(() -> end.channel().send(null));
        };
        writeNulls.run();
        end.onLoop(writeNulls);
        Loops.assertEchoes(end.peer());
    }

    @OnEveryIo
    void aClosedChannelDoesNothingToTheConnectionThatComesAfterIt(Rig rig) throws Exception {
        var server = rig.serve(Loops.ECHO);
        var end = Accepted.lines(rig);
        Channel<String> closed = end.channel();
        closed.abort();
        end.handler().assertEnded(Kind.ABORTED, false);
        end.peer().close();
        var successor = rig.connect(server);
        Loops.assertEchoes(successor);

        Runnable useIt = () -> {
            assertThat(closed.write("stale")).isFalse();
            closed.pauseReading();
            closed.resumeReading();
            closed.shutdownOutput();
            closed.close();
            closed.abort();
        };
        useIt.run();
        end.onLoop(useIt);
        assertThatThrownBy(() -> Rig.await(closed.send("stale"))).hasCauseInstanceOf(ChannelClosedException.class);
        Loops.assertEchoes(successor);
        Rig.await(rig.group().shutdown(Duration.ZERO));
        useIt.run();
        assertThat(end.handler().events).containsExactly("open", "close");
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryIo
    void cancellingAChannelsFuturesLosesNoOutputAndMisleadsNobodyElse(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.whileLoopIsBusy(() -> {
            end.channel().send("a").cancel(true);
            end.channel().drained().cancel(true);
            end.channel().connection().closed().cancel(true);
        });
        Rig.await(end.channel().send("b"));
        assertThat(end.channel().connection().closed()).isNotDone();
        end.channel().close();
        assertThat(Wire.readToEof(end.peer())).isEqualTo("a\nb\n");
    }

    @OnEveryIo
    void aHandlerThatWaitsForItsOwnSendClosesItsChannelAndNotTheLoop(Rig rig) throws Exception {
        var bystander = rig.connect(rig.serve(Loops.ECHO));
        var end = Accepted.lines(
                rig, new Probe<>((channel, line) -> channel.send(line).join()));
        Wire.write(end.peer(), "a\n");
        assertThat(Wire.readToEof(end.peer())).isEqualTo("a\n");
        end.peer().close();
        assertThat(end.handler().reason().cause()).hasMessageContaining("would block the event loop");
        Loops.assertEchoes(bystander);
    }

    private static void assertRefused(Rig rig, Socket client, String why) throws Exception {
        assertThat(Wire.readToEof(client)).isEmpty();
        Rig.await("it is logged", () -> !rig.warnings.isEmpty());
        assertThat(rig.warnings.getLast().getThrown()).hasMessageContaining(why);
    }
}
