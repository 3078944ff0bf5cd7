package io.gyre.contract.offload;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.Initializer;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldEcho;
import io.gyre.contract.support.MailboxProbe;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.time.Duration;

/** Replacing the pipeline from offloaded and from blocking code. */
class OffLoopUpgradeTest {
    private static final Offload ONE_AT_A_TIME = Offload.virtualThreads().noReadAhead();
    private static final Initializer.Typed<String> UPGRADED =
            p -> p.add(Codecs.lines()).offload((channel, line) -> channel.write("new " + line));

    @OnEveryIo
    void anOffloadedHandlerThatTakesOneAtATimeHandsTheFollowingBytesToTheNewChain(Rig rig) throws Exception {
        assertUpgrades(rig, p -> p.add(Codecs.lines()).offload(ONE_AT_A_TIME, OffLoopUpgradeTest::answer));
    }

    @OnEveryIo
    void aBlockingSessionThatTakesOneAtATimeHandsTheFollowingBytesToTheNewChain(Rig rig) throws Exception {
        assertUpgrades(
                rig,
                p -> p.add(Codecs.lines()).blocking(ONE_AT_A_TIME, session -> {
                    answer(session.channel(), session.receive());
                    answer(session.channel(), session.receive());
                }));
    }

    @OnEveryIo
    void anOffloadedUpgradeThrowsWithoutOneAtATime(Rig rig) throws Exception {
        assertRefuses(rig, p -> p.add(Codecs.lines()).offload(OffLoopUpgradeTest::answer));
    }

    @OnEveryIo
    void aBlockingUpgradeThrowsWithoutOneAtATime(Rig rig) throws Exception {
        assertRefuses(
                rig, p -> p.add(Codecs.lines()).blocking(session -> answer(session.channel(), session.receive())));
    }

    @OnEveryIo
    void aHandlerThatPausedOnAMessageCanBeUpgradedLaterFromAnotherThread(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).offload(ONE_AT_A_TIME, echo)));
        Wire.write(client, "pause\na\n");
        client.shutdownOutput();
        assertThat(Wire.readLine(client)).isEqualTo("pause");
        OffLoop.letLoopSettle(rig);
        echo.channel().upgrade(UPGRADED);
        assertThat(Wire.readToEof(client)).isEqualTo("new a\n");
    }

    @OnEveryIo
    void aHandlerThatPausedInOnOpenLosesNoMessageToALaterUpgrade(Rig rig) throws Exception {
        var handler = new Recorder<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) throws Exception {
                channel.pauseReading();
                super.onOpen(channel);
            }
        };
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).offload(ONE_AT_A_TIME, handler)));
        Wire.write(client, "a\nb\n");
        client.shutdownOutput();
        var channel = handler.channel();
        Rig.assertSleeps(rig.loop());
        channel.upgrade(UPGRADED);
        assertThat(Wire.readToEof(client)).isEqualTo("new a\nnew b\n");
    }

    @OnEveryIo
    void aShutdownThatBeganJustBeforeAnUpgradeDrainsTheNewHandler(Rig rig) throws Exception {
        var probe = new MailboxProbe();
        var successor = new Recorder<String, String>();
        var first = new HeldEcho() {
            @Override
            public void onRead(Channel<String> channel, String line) throws Exception {
                hold();
                channel.<String>upgrade(p -> p.add(Codecs.lines()).handle(successor));
            }
        };
        var server = rig.serve(p -> probe.lines(p).offload(ONE_AT_A_TIME, first));
        var client = rig.connect(server);
        Wire.write(client, "upgrade\n");
        Rig.await(first.holding);
        server.shutdown(Duration.ofHours(1));
        Rig.await(probe.drain);
        first.release();
        var channel = successor.channel();
        OffLoop.letLoopSettle(rig);
        assertThat(channel.isOpen()).as("open although it was told to drain").isFalse();
    }

    private static void answer(Channel<String> channel, String line) {
        channel.write("old " + line);
        if (line.equals("upgrade")) {
            channel.upgrade(UPGRADED);
        }
    }

    private static void assertUpgrades(Rig rig, Initializer initializer) throws Exception {
        var client = rig.connect(rig.serve(initializer));
        Wire.write(client, "a\nupgrade\nb\nc\n");
        client.shutdownOutput();
        assertThat(Wire.readToEof(client)).isEqualTo("old a\nold upgrade\nnew b\nnew c\n");
    }

    private static void assertRefuses(Rig rig, Initializer initializer) throws Exception {
        var client = rig.connect(rig.serve(initializer));
        Wire.write(client, "upgrade\n");
        assertThat(Wire.readToEof(client)).isEqualTo("old upgrade\n");
        assertThat(rig.warnings)
                .anySatisfy(log -> assertThat(log.getThrown())
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("noReadAhead()"));
    }
}
