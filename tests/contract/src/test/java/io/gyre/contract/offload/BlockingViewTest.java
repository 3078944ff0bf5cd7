package io.gyre.contract.offload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.BlockingChannel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.MailboxProbe;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** The view of a channel for code that waits, on servers and on clients. */
class BlockingViewTest {
    /** A blocking client, and the plain socket at its other end. */
    private record Pair(BlockingChannel<String, String> view, Socket peer, MailboxProbe probe) {
        static Pair open(Rig rig) throws Exception {
            try (var listener = new ServerSocket(0, 1, Rig.LOOPBACK)) {
                var probe = new MailboxProbe();
                var view =
                        OffLoop.narrowClient(rig).blocking(probe::lines).connect("127.0.0.1", listener.getLocalPort());
                Socket peer = rig.closeLater(listener.accept());
                peer.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
                return new Pair(view, peer, probe);
            }
        }

        /** Starts a receive, and returns once it waits. */
        OffLoop.Running<String> receiver() {
            OffLoop.Running<String> receiver = OffLoop.start(view::receive);
            OffLoop.awaitWaiting(receiver.thread());
            return receiver;
        }

        /** Starts to send more than can be buffered, and returns once that waits. */
        OffLoop.Running<Void> sender(AtomicInteger sent) {
            OffLoop.Running<Void> sender = OffLoop.start(() -> {
                for (; sent.get() < OffLoop.BULK_LINES; sent.incrementAndGet()) {
                    view.send(OffLoop.BULK);
                }
                return null;
            });
            OffLoop.awaitWaiting(sender.thread());
            return sender;
        }
    }

    @OnEveryIo
    void bothEndsCanUpgradeAndGoOnBlocking(Rig rig) throws Exception {
        var noReadAhead = Offload.virtualThreads().noReadAhead();
        var server = rig.serve(p -> p.add(Codecs.lines()).blocking(noReadAhead, lines -> {
            lines.send("to " + lines.receive());
            var frames = lines.upgrade(next -> next.add(Codecs.lengthPrefixed()));
            frames.send(Bytes.of("first"));
            frames.send(frames.receive());
        }));
        var lines =
                rig.client().blocking(noReadAhead, p -> p.add(Codecs.lines())).connect(server.localAddress());
        lines.send("frames");
        assertThat(lines.receive()).isEqualTo("to frames");
        try (var frames = lines.upgrade(next -> next.add(Codecs.lengthPrefixed()))) {
            frames.send(Bytes.of("a\nb"));
            assertThat(frames.receive()).isEqualTo(Bytes.of("first"));
            assertThat(frames.receive()).isEqualTo(Bytes.of("a\nb"));
            assertThat(frames.receive()).isNull();
        }
    }

    @OnEveryIo
    void aSessionReceivesInOrderUntilEofAndItsReturnClosesTheChannel(Rig rig) throws Exception {
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).blocking(session -> {
            for (String line = session.receive(); line != null; line = session.receive()) {
                session.send(line);
            }
            session.send("virtual: " + Thread.currentThread().isVirtual());
        })));
        Wire.write(client, OffLoop.numbers(0, 1000));
        client.shutdownOutput();
        assertThat(Wire.readToEof(client)).isEqualTo(OffLoop.numbers(0, 1000) + "virtual: true\n");
    }

    @OnEveryIo
    void whatASessionThrowsIsLoggedAndClosesTheChannelAfterWhatItSent(Rig rig) throws Exception {
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).blocking(session -> {
            session.send("last words");
            throw new IOException("broken session");
        })));
        assertThat(Wire.readToEof(client)).isEqualTo("last words\n");
        assertThat(rig.warnings).anySatisfy(log -> assertThat(log.getThrown()).hasMessage("broken session"));
    }

    @OnEveryIo
    void aRejectedSessionClosesItsChannelWithAReason(Rig rig) throws Exception {
        var pool = Executors.newSingleThreadExecutor();
        pool.close();
        var reason = new CompletableFuture<CloseReason>();
        var client = rig.connect(rig.serve(p -> {
            p.connection().closed().thenAccept(reason::complete);
            return p.add(Codecs.lines()).blocking(Offload.on(pool), session -> session.send("ran"));
        }));
        assertThat(Wire.readToEof(client)).isEmpty();
        client.close();
        assertThat(Rig.await(reason).kind()).isEqualTo(Kind.REJECTED);
    }

    @OnEveryIo
    void aClientReceivesWhatCameBeforeEofThenNullAndCanStillSend(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        Wire.write(pair.peer, "a\nb\n");
        pair.peer.shutdownOutput();
        Rig.await(pair.probe.eof);
        assertThat(pair.view.receive()).isEqualTo("a");
        assertThat(pair.view.receive()).isEqualTo("b");
        assertThat(pair.view.receive()).isNull();
        assertThat(pair.view.receive()).isNull();
        pair.view.send("bye");
        pair.view.close();
        assertThat(Wire.readToEof(pair.peer)).isEqualTo("bye\n");
        assertThatThrownBy(() -> pair.view.send("late")).isInstanceOf(ChannelClosedException.class);
    }

    @OnEveryIo
    void aReceiveTimesOutNoEarlierThanAskedAndTheChannelGoesOn(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var timeout = Duration.ofMillis(30);
        long began = System.nanoTime();
        assertThatThrownBy(() -> pair.view.receive(timeout)).isInstanceOf(SocketTimeoutException.class);
        assertThat(System.nanoTime() - began).isGreaterThanOrEqualTo(timeout.toNanos());
        assertThatThrownBy(() -> pair.view.receive(Duration.ZERO)).isInstanceOf(SocketTimeoutException.class);
        Wire.write(pair.peer, "a\n");
        assertThat(pair.view.receive(Duration.ofSeconds(Rig.PATIENCE_SECONDS))).isEqualTo("a");
    }

    @OnEveryIo
    void badInputIsThrownAfterTheMessagesBeforeItAndCanBeAnswered(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        Wire.write(pair.peer, "a\n" + "x".repeat(2 * MailboxProbe.MAX_LINE_BYTES) + "\nb\n");
        Rig.await(pair.probe.error);
        assertThat(pair.view.receive()).isEqualTo("a");
        assertThatThrownBy(pair.view::receive).isInstanceOf(BadInputException.class);
        assertThatThrownBy(pair.view::receive).isInstanceOf(BadInputException.class);
        pair.view.send("too long");
        pair.view.close();
        assertThat(Wire.readToEof(pair.peer)).isEqualTo("too long\n");
        pair.peer.close();
        assertThat(Rig.await(pair.view.channel().connection().closed()).kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
    }

    @OnEveryIo
    void aResetIsThrownAfterTheMessagesBeforeIt(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        Wire.write(pair.peer, "a\n");
        pair.probe.awaitDecoded(1);
        Wire.reset(pair.peer);
        Rig.await(pair.probe.closed);
        assertThat(pair.view.receive()).isEqualTo("a");
        assertThatThrownBy(pair.view::receive)
                .isInstanceOfSatisfying(
                        ChannelClosedException.class,
                        closed -> assertThat(closed.reason().kind()).isEqualTo(Kind.CONNECTION_LOST));
    }

    @OnEveryIo
    void decodingRunsOnlyAMailboxAheadOfReceive(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        int capacity = Offload.virtualThreads().maxMessages();
        Wire.write(pair.peer, OffLoop.numbers(0, 1000));
        pair.probe.awaitDecoded(capacity - 1);
        OffLoop.letLoopSettle(rig);
        assertThat(pair.probe.decoded.get()).isLessThanOrEqualTo(capacity);
        for (int i = 0; i < 1000; i++) {
            assertThat(pair.view.receive()).isEqualTo(String.valueOf(i));
        }
    }

    @OnEveryIo
    void aCloseFromAnotherThreadEndsAWaitingReceive(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var receiver = pair.receiver();
        pair.view.close();
        assertThat(receiver.result()).isNull();
    }

    @OnEveryIo
    void anInterruptedReceiveLosesNothing(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var receiver = pair.receiver();
        receiver.thread().interrupt();
        assertThatThrownBy(receiver::result).hasCauseInstanceOf(InterruptedException.class);
        Wire.write(pair.peer, "a\n");
        assertThat(pair.view.receive()).isEqualTo("a");
    }

    @OnEveryIo
    void sendWaitsUntilThePeerReadsWhileAnotherThreadReceives(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var sent = new AtomicInteger();
        var sender = pair.sender(sent);
        Wire.write(pair.peer, "meanwhile\n");
        assertThat(pair.view.receive()).isEqualTo("meanwhile");
        OffLoop.letLoopSettle(rig);
        assertThat(sent.get()).isLessThan(OffLoop.BULK_LINES);
        pair.peer.getInputStream().skipNBytes((OffLoop.BULK.length() + 1L) * OffLoop.BULK_LINES);
        sender.result();
    }

    @OnEveryIo
    void anInterruptedSendWritesNothing(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var sent = new AtomicInteger();
        var sender = pair.sender(sent);
        sender.thread().interrupt();
        assertThatThrownBy(sender::result).hasCauseInstanceOf(InterruptedException.class);
        pair.view.close();
        assertThat(Wire.readToEof(pair.peer).lines().count()).isEqualTo(sent.get());
    }

    @OnEveryIo
    void aWaitingSendThrowsWhenTheConnectionIsLost(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var sender = pair.sender(new AtomicInteger());
        Wire.reset(pair.peer);
        assertThatThrownBy(sender::result).hasCauseInstanceOf(ChannelClosedException.class);
    }

    @OnEveryIo
    void callsThatCouldWaitThrowOnALoopThread(Rig rig) throws Exception {
        var pair = Pair.open(rig);
        var client = rig.client().blocking(p -> p.add(Codecs.lines()));
        var server = rig.serve(p -> p.handle((_, _) -> {}));
        List<Callable<?>> calls = List.of(
                pair.view::receive,
                () -> pair.view.receive(Duration.ZERO),
                () -> client.connect(server.localAddress()),
                () -> {
                    pair.view.send("a");
                    return null;
                });
        for (Callable<?> call : calls) {
            assertThatThrownBy(() -> Rig.callOn(rig.loop(), call))
                    .cause()
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("would block the event loop");
        }
    }
}
