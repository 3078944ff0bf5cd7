package io.gyre.contract.offload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldEcho;
import io.gyre.contract.support.MailboxProbe;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;

/** When a connect completes if the client's handler is offloaded. */
class OffloadConnectTest {
    private final MailboxProbe probe = new MailboxProbe();

    @OnEveryTransport
    void connectCompletesAfterTheOffloadedOnOpen(Rig rig) throws Exception {
        var handler = new HeldEcho() {
            @Override
            public void onOpen(Channel<String> channel) throws Exception {
                hold();
                channel.write("from onOpen");
            }
        };
        var peer = new Recorder<String, String>();
        var connecting = connect(rig, Offload.virtualThreads(), handler, peer);
        Rig.await(handler.holding);
        OffLoop.letLoopSettle(rig);
        assertThat(connecting).isNotDone();
        handler.release();
        Rig.await(connecting).write("after connect");
        assertThat(peer.next()).isEqualTo("from onOpen");
        assertThat(peer.next()).isEqualTo("after connect");
    }

    @OnEveryTransport
    void connectFailsWhenTheOffloadedOnOpenThrows(Rig rig) throws Exception {
        var handler = new Recorder<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) {
                throw new IllegalStateException("cannot open");
            }
        };
        var connecting = connect(rig, Offload.virtualThreads(), handler, new Recorder<>());
        assertThatThrownBy(() -> Rig.await(connecting)).hasRootCauseMessage("cannot open");
    }

    @OnEveryTransport
    void connectFailsWhenTheExecutorRejectsOnOpen(Rig rig) throws Exception {
        var handler = new HeldEcho();
        var refusing = Offload.on(_ -> {
            throw new RejectedExecutionException("full");
        });
        var connecting = connect(rig, refusing, handler, new Recorder<>());
        assertThatThrownBy(() -> Rig.await(connecting)).hasRootCauseInstanceOf(RejectedExecutionException.class);
        assertThat(handler.reason().kind()).isEqualTo(Kind.REJECTED);
        assertThat(handler.opened).isNotDone();
    }

    @OnEveryTransport
    void connectSucceedsEvenIfTheWholeConversationIsHandledBeforeTheLoopLooksAgain(Rig rig) throws Exception {
        BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
        var handler = new Recorder<String, String>();
        var connecting = connect(rig, Offload.on(tasks::add), handler, new Recorder<>() {
            @Override
            public void onOpen(Channel<String> channel) {
                channel.write("hello and goodbye");
                channel.close();
            }
        });
        Rig.await(probe.eof);
        OffLoop.letLoopSettle(rig);
        Rig.callOn(
                rig.loop(),
                () -> OffLoop.start(Executors.callable(tasks.remove())).result());
        assertThat(handler.messages).containsExactly("hello and goodbye");
        assertThat(Rig.await(connecting)).isSameAs(handler.channel());
    }

    private CompletableFuture<Channel<String>> connect(
            Rig rig, Offload offload, Recorder<String, String> handler, Recorder<String, String> peer)
            throws Exception {
        var server = rig.serve(p -> p.add(Codecs.lines()).handle(peer));
        return rig.client()
                .<String>pipeline(p -> probe.lines(p).offload(offload, handler))
                .connect(server.localAddress());
    }
}
