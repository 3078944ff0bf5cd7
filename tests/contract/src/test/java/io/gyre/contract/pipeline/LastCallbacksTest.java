package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.net.Socket;
import java.util.List;

/** What a handler hears when its connection ends, or leaves it, at an awkward moment. */
class LastCallbacksTest {
    @OnEveryIo
    void aPausedOffloadedHandlerGetsItsMessagesAlthoughBothSidesHaveFinished(Rig rig) throws Exception {
        var probe = new Probe<String, String>((channel, line) -> {
            if (line.equals("a")) {
                channel.shutdownOutput();
                channel.pauseReading();
            }
        });
        Socket client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).offload(probe)));
        Wire.write(client, "a\nb\n");
        client.shutdownOutput();
        assertThat(Wire.readToEof(client)).isEmpty();
        Rig.assertSleeps(rig.loop());
        assertThat(probe.events).containsExactly("open", "read a");

        probe.channel().resumeReading();
        probe.assertEnded(Kind.PEER_CLOSED, false);
        assertThat(probe.events).containsExactly("open", "read a", "read b", "eof", "close");
    }

    @OnEveryIo
    void aLoginHandlerHearsNothingAfterItHasAdmitted(Rig rig) throws Exception {
        var login = new Probe<String, String>((channel, _) -> {
            channel.write("x".repeat(100));
            channel.admit();
        });
        var member = new Probe<String, String>();
        Socket client = rig.connect(Rig.bind(rig.server()
                .waterMarks(8, 16)
                .admission(p -> p.add(Codecs.lines()).handle(login))
                .pipeline(p -> p.add(Codecs.lines()).handle(member))));
        Wire.write(client, "me\n");
        member.channel().abort();
        member.reason();
        assertThat(login.events).containsExactly("open", "read me");
        assertThat(login.writable.availablePermits()).isZero();
    }

    @OnEveryIo
    void aLoginHandlerIsToldIfTheConnectionEndsBeforeItReachesAWorker(Rig rig) throws Exception {
        for (boolean offloaded : List.of(false, true)) {
            var login = new Probe<String, String>((channel, _) -> channel.admit());
            Socket client = rig.connect(Rig.bind(rig.server()
                    .placement((_, _) -> {
                        throw new IllegalStateException("no worker");
                    })
                    .admission(p -> offloaded
                            ? p.add(Codecs.lines())
                                    .offload(Offload.virtualThreads().noReadAhead(), login)
                            : p.add(Codecs.lines()).handle(login))
                    .pipeline(p -> p.handle(Channel::write))));
            Wire.write(client, "me\n");
            client.shutdownOutput();
            login.assertEnded(Kind.ERROR, false);
            assertThat(login.events).containsExactly("open", "read me", "close");
        }
    }
}
