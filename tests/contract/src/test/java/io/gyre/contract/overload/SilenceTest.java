package io.gyre.contract.overload;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import io.gyre.stage.Idle;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

class SilenceTest {
    /** There are more of them than one poll reports. */
    @OnEveryTransport
    void peersThatSpokeWhileTheLoopStoodStillAreNotTakenForSilent(Rig rig) throws Exception {
        int count = rig.setup.cramped || Program.SLOWNESS > 1 ? 50 : 1200;
        Duration timeout = Duration.ofSeconds(Program.SLOWNESS > 1 ? 10 : 2);
        var heard = new AtomicInteger();
        Server server = rig.serve(p ->
                p.add(Codecs.lines()).add(Idle.READ.closeAfter(timeout)).handle((_, _) -> heard.incrementAndGet()));
        List<Socket> clients = new ArrayList<>();
        while (clients.size() < count) {
            clients.add(rig.connect(server));
        }
        Rig.await("all are accepted", () -> server.connections() == count);
        HeldLoop.during(rig.loop(), () -> {
            Thread.sleep(timeout.plusMillis(50));
            for (Socket client : clients) {
                Wire.write(client, "alive\n");
            }
            return null;
        });
        Rig.await("all are heard or closed", () -> heard.get() == count || server.connections() < count);
        OffLoop.letLoopSettle(rig);
        assertThat(server.connections()).isEqualTo(count);
    }
}
