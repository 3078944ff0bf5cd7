package io.gyre.contract.offload;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldEcho;
import io.gyre.contract.support.MailboxProbe;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/** What an offloaded handler is told, in which order and on which thread. */
class OffloadOrderTest {
    private final MailboxProbe probe = new MailboxProbe();

    @OnEveryIo
    void openMessagesEofAndCloseComeInOrderOnVirtualThreads(Rig rig) throws Exception {
        List<String> calls = new CopyOnWriteArrayList<>();
        var handler = new Recorder<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) {
                note(channel, "open");
            }

            @Override
            public void onRead(Channel<String> channel, String line) {
                note(channel, line);
            }

            @Override
            public void onEof(Channel<String> channel) {
                note(channel, "eof");
                channel.close();
            }

            @Override
            public void onClose(Channel<String> channel, CloseReason reason) throws Exception {
                note(channel, "close");
                super.onClose(channel, reason);
            }

            private void note(Channel<String> channel, String call) {
                calls.add(Thread.currentThread().isVirtual() ? call : call + " on " + Thread.currentThread());
                channel.write(call);
            }
        };
        var client = connect(rig, Offload.virtualThreads(), handler);
        Wire.write(client, OffLoop.numbers(0, 1000));
        client.shutdownOutput();

        String replies = "open\n" + OffLoop.numbers(0, 1000) + "eof\n";
        assertThat(Wire.readToEof(client)).isEqualTo(replies);
        assertThat(handler.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
        assertThat(String.join("\n", calls)).isEqualTo(replies + "close");
    }

    @OnEveryIo
    void oneChannelsCallbacksNeverOverlapOnAPool(Rig rig) throws Exception {
        var pool = Offload.on(rig.closeLater(Executors.newFixedThreadPool(4))).maxMessages(7);
        var inside = new AtomicInteger();
        var client = connect(rig, pool, (channel, line) -> {
            boolean alone = inside.incrementAndGet() == 1;
            channel.write(alone ? line : "overlap");
            inside.decrementAndGet();
        });
        Wire.write(client, OffLoop.numbers(0, 1000));
        client.shutdownOutput();
        assertThat(Wire.readToEof(client)).isEqualTo(OffLoop.numbers(0, 1000));
    }

    @OnEveryIo
    void channelsOfOneLoopAreHandledInParallel(Rig rig) throws Exception {
        var everyone = new CountDownLatch(8);
        var server = rig.serve(p -> p.add(Codecs.lines()).offload((channel, _) -> {
            everyone.countDown();
            channel.write("met: " + everyone.await(Rig.PATIENCE_SECONDS, SECONDS));
        }));
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            clients.add(rig.connect(server));
            Wire.write(clients.getLast(), "meet\n");
        }
        for (Socket client : clients) {
            assertThat(Wire.readLine(client)).isEqualTo("met: true");
        }
    }

    @OnEveryIo
    void aReplyDoesNotWaitForLaterMessagesOfItsBatch(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, echo);
        Wire.write(client, "first\nhold\n");
        assertThat(Wire.readLine(client)).isEqualTo("first");
        echo.release();
        assertThat(Wire.readLine(client)).isEqualTo("hold");
    }

    @OnEveryIo
    void eofWaitsForAnswersStillBeingComputed(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, echo);
        Wire.write(client, "hold\nlast\n");
        client.shutdownOutput();
        Rig.await(probe.eof);
        echo.release();
        assertThat(Wire.readToEof(client)).isEqualTo("hold\nlast\n");
        assertThat(echo.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryIo
    void badInputWaitsForEarlierAnswersAndNothingAfterItIsHandled(Rig rig) throws Exception {
        var echo = new HeldEcho() {
            @Override
            public void onError(Channel<String> channel, Exception cause) {
                channel.write(cause.getClass().getSimpleName());
            }
        };
        var client = connect(rig, echo);
        Wire.write(client, "hold\nlast\n" + "x".repeat(2 * MailboxProbe.MAX_LINE_BYTES) + "\nafter\n");
        Rig.await(probe.error);
        Wire.write(client, "later\n");
        OffLoop.letLoopSettle(rig);
        echo.release();
        assertThat(Wire.readToEof(client)).isEqualTo("hold\nlast\nBadInputException\n");
        client.close();
        assertThat(echo.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
    }

    @OnEveryIo
    void messagesReceivedBeforeAResetAreStillHandled(Rig rig) throws Exception {
        assertHandledDespiteReset(rig, Offload.virtualThreads());
    }

    @OnEveryIo
    void messagesBehindAFullMailboxAreStillHandledAfterAReset(Rig rig) throws Exception {
        assertHandledDespiteReset(rig, Offload.virtualThreads().noReadAhead());
    }

    private void assertHandledDespiteReset(Rig rig, Offload offload) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, offload, echo);
        Wire.write(client, "hold\na\nb\n");
        Rig.await(echo.holding);
        var channel = echo.channel();
        Wire.reset(client);
        Rig.await("the reset is noticed", () -> !channel.isWritable());
        echo.release();
        assertThat(echo.reason().kind()).isEqualTo(Kind.CONNECTION_LOST);
        assertThat(echo.messages).containsExactly("hold", "a", "b");
    }

    @OnEveryIo
    void aCloseFromTheHandlerSendsEarlierRepliesAndDiscardsLaterMessages(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, echo);
        Wire.write(client, "a\nclose\nb\n");
        assertThat(Wire.readToEof(client)).isEqualTo("a\n");
        client.close();
        assertThat(echo.reason().kind()).isEqualTo(Kind.CLOSED);
        assertThat(echo.messages).containsExactly("a", "close");
    }

    @OnEveryIo
    void aPauseFromTheHandlerHoldsBackMessagesAndEofUntilTheResume(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, echo);
        Wire.write(client, "pause\na\npause\n");
        client.shutdownOutput();
        assertThat(Wire.readLine(client)).isEqualTo("pause");
        Rig.await(probe.eof);
        OffLoop.letLoopSettle(rig);
        assertThat(echo.messages).containsExactly("pause");

        echo.channel().resumeReading();
        assertThat(Wire.readLine(client)).isEqualTo("a");
        assertThat(Wire.readLine(client)).isEqualTo("pause");
        Rig.assertSleeps(rig.loop());
        assertThat(echo.channel().isOpen()).isTrue();

        echo.channel().resumeReading();
        assertThat(echo.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryIo
    void aPausedHandlerStillHearsOfTheClose(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, echo);
        Wire.write(client, "pause\na\n");
        assertThat(Wire.readLine(client)).isEqualTo("pause");
        Wire.reset(client);
        assertThat(echo.reason().kind()).isEqualTo(Kind.CONNECTION_LOST);
        assertThat(echo.messages).containsExactly("pause");
    }

    @OnEveryIo
    void anUntakenExceptionIsLoggedAndClosesAfterEarlierReplies(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, echo);
        Wire.write(client, "a\nthrow\nb\n");
        assertThat(Wire.readToEof(client)).isEqualTo("a\n");
        client.close();
        assertThat(echo.reason().kind()).isEqualTo(Kind.ERROR);
        assertThat(echo.reason().cause()).hasMessage("told to throw");
        assertThat(echo.messages).containsExactly("a", "throw");
        assertThat(rig.warnings).anySatisfy(log -> assertThat(log.getThrown()).hasMessage("told to throw"));
    }

    @OnEveryIo
    void theChannelGoesOnWhenOnErrorTakesTheException(Rig rig) throws Exception {
        var client = connect(rig, new HeldEcho() {
            @Override
            public void onError(Channel<String> channel, Exception cause) {
                channel.write(cause.getMessage());
            }
        });
        Wire.write(client, "a\nthrow\nb\n");
        client.shutdownOutput();
        assertThat(Wire.readToEof(client)).isEqualTo("a\ntold to throw\nb\n");
    }

    @OnEveryIo
    void anExecutorThatRunsTasksOnTheCallingThreadKeepsTheOrder(Rig rig) throws Exception {
        var echo = new HeldEcho();
        var client = connect(rig, Offload.on(Runnable::run), echo);
        Wire.write(client, OffLoop.numbers(0, 2000));
        client.shutdownOutput();
        assertThat(Wire.readToEof(client)).isEqualTo(OffLoop.numbers(0, 2000));
        assertThat(echo.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryIo
    void rejectionClosesTheChannelWithAReasonAfterEarlierReplies(Rig rig) throws Exception {
        var pool = rig.closeLater(Executors.newSingleThreadExecutor());
        var echo = new HeldEcho();
        var client = connect(rig, Offload.on(pool), echo);
        Wire.write(client, "a\n");
        assertThat(Wire.readLine(client)).isEqualTo("a");
        pool.close();
        Wire.write(client, "b\n");
        assertThat(Wire.readToEof(client)).isEmpty();
        client.close();
        assertThat(echo.reason().kind()).isEqualTo(Kind.REJECTED);
        assertThat(echo.reason().cause()).isInstanceOf(RejectedExecutionException.class);
        assertThat(echo.messages).containsExactly("a");
    }

    @OnEveryIo
    void offloadingARawBufferIsRefusedWhenThePipelineIsBuilt(Rig rig) throws Exception {
        var server = rig.serve(p -> p.offload((_, _) -> {}));
        assertThat(Wire.readToEof(rig.connect(server))).isEmpty();
        assertThat(rig.warnings)
                .anySatisfy(log -> assertThat(log.getThrown())
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("Codecs.bytes()"));
    }

    private Socket connect(Rig rig, ChannelHandler<String, String> handler) throws Exception {
        return connect(rig, Offload.virtualThreads(), handler);
    }

    private Socket connect(Rig rig, Offload offload, ChannelHandler<String, String> handler) throws Exception {
        return rig.connect(rig.serve(p -> probe.lines(p).offload(offload, handler)));
    }
}
