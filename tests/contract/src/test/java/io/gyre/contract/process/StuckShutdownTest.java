package io.gyre.contract.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.ChildJvm;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.loop.TransportKind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** What a shutdown waits for, and for how long. */
class StuckShutdownTest {
    private final Rig rig = new Rig(Setup.NIO);

    @Test
    void aLoopThatIsBlockedFailsTheShutdownsAtTheirDeadlineAndIsNamed() throws Exception {
        Server server = rig.serve(Loops.ECHO);
        Loops.assertEchoes(rig.connect(server));
        var held = new HeldLoop(rig, rig.loop());
        for (var shutdown : List.of(server.shutdown(Duration.ZERO), rig.group().shutdown(Duration.ZERO))) {
            assertThatThrownBy(() -> Rig.await(shutdown))
                    .cause()
                    .isInstanceOf(TimeoutException.class)
                    .hasMessageContaining(rig.loop().toString())
                    .hasStackTraceContaining("acquireUninterruptibly");
        }
        assertThat(rig.group().terminated()).isNotDone();
        held.release();
        Rig.await(server.closed());
    }

    @Test
    void aHandlerThatCallsExitEndsAProgramThatClosesInAHook() throws Exception {
        try (var child = new ChildJvm(List.of(), false, TransportKind.AUTO)) {
            Wire.write(child.connect(), "exit\n");
            assertThat(child.exitStatus()).isEqualTo(3);
        }
    }

    @Test
    void aServerHasClosedOnlyOnceItsOffloadedOnCloseHasReturnedOrTheGraceIsOver() throws Exception {
        for (boolean returns : List.of(true, false)) {
            var gate = new Semaphore(0);
            Server server = rig.serve(p -> p.add(Codecs.lines()).offload(new ChannelHandler<String, String>() {
                @Override
                public void onRead(Channel<String> channel, String line) {
                    channel.close();
                }

                @Override
                public void onClose(Channel<String> channel, CloseReason reason) {
                    gate.acquireUninterruptibly();
                }
            }));
            Packets.exchange(rig.connect(server), Packets.text("\n"));
            Rig.await("onClose runs", gate::hasQueuedThreads);
            var closed = server.shutdown(Duration.ofHours(1));
            Loops.awaitTimer(rig.loop(), 50);
            assertThat(closed).isNotDone();
            if (returns) {
                gate.release();
            } else {
                server.shutdown(Duration.ZERO);
            }
            Rig.await(closed);
            gate.release();
        }
    }
}
