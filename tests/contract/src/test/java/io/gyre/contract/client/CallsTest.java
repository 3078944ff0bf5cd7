package io.gyre.contract.client;

import static io.gyre.contract.support.Rig.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Requests and replies, against a peer that the test plays by hand. An id is the text before a colon. */
class CallsTest {
    private static final Duration SOON = Duration.ofMillis(20);

    private final Recorder<String, String> peer = new Recorder<>();
    private Recorder<String, Call<String, String>> handler = new Recorder<>();
    private EventLoopGroup clients;

    @OnEveryTransport
    void repliesAreMatchedInOrderAndOtherMessagesGoToTheHandler(Rig rig) throws Exception {
        var caller = connect(rig, Calls.inOrder(line -> !line.startsWith("*")));
        var first = caller.call("a");
        var second = caller.call("b");
        answer(2, "A", "*news", "B", "unasked");
        assertThat(List.of(await(first), await(second))).containsExactly("A", "B");
        assertThat(List.of(handler.next(), handler.next())).containsExactly("*news", "unasked");
    }

    @OnEveryTransport
    void repliesAreMatchedByIdInAnyOrder(Rig rig) throws Exception {
        var caller = connect(rig, byId());
        var first = caller.call("1:a");
        var second = caller.call("2:b");
        assertFails(caller.call("1:twin"), IllegalArgumentException.class);
        answer(2, "2:B", "9:stray", "no id", "1:A");
        assertThat(List.of(await(first), await(second))).containsExactly("1:A", "2:B");
        assertThat(handler.messages).containsExactly("9:stray", "no id");
    }

    @OnEveryTransport
    void inOrderALateReplyIsNotGivenToTheNextCall(Rig rig) throws Exception {
        var caller = connect(rig, Calls.inOrder());
        assertFails(caller.call("slow", SOON), TimeoutException.class);
        var next = caller.call("next");
        answer(2, "SLOW", "NEXT");
        assertThat(await(next)).isEqualTo("NEXT");
        assertThat(handler.messages).isEmpty();
    }

    @OnEveryTransport
    void byIdATimedOutCallFreesItsPlaceAndItsLateReplyGoesToTheHandler(Rig rig) throws Exception {
        var caller = connect(rig, byId().timeout(SOON).maxInFlight(1));
        assertFails(caller.call("1:slow"), TimeoutException.class);
        var patient = caller.call("2:patient", Duration.ofMinutes(1));
        Thread.sleep(SOON.multipliedBy(2));
        answer(2, "1:SLOW", "2:PATIENT");
        assertThat(await(patient)).isEqualTo("2:PATIENT");
        assertThat(handler.next()).isEqualTo("1:SLOW");
    }

    @OnEveryTransport
    void aCallBeyondTheLimitFailsUnsentUntilAReplyMakesRoom(Rig rig) throws Exception {
        var caller = connect(rig, Calls.<String, String>inOrder().maxInFlight(1));
        var first = caller.call("a");
        assertFails(caller.call("refused"), RejectedExecutionException.class);
        var chained = first.thenCompose(_ -> caller.call("b"));
        answer(1, "A");
        assertThat(peer.next()).isEqualTo("b");
        answer(0, "B");
        assertThat(await(chained)).isEqualTo("B");
    }

    @OnEveryTransport
    void closingFailsTheCallsInFlightAndAllLaterOnes(Rig rig) throws Exception {
        var caller = connect(rig, byId());
        var pending = caller.call("1:a");
        caller.close();
        assertFails(pending, ChannelClosedException.class);
        assertFails(caller.call("2:b"), ChannelClosedException.class);
    }

    @OnEveryTransport
    void aResetFailsTheCallsInFlight(Rig rig) throws Exception {
        var pending = connect(rig, byId()).call("1:a");
        peer.next();
        peer.channel().abort();
        assertFails(pending, ChannelClosedException.class);
    }

    @OnEveryTransport
    void anEofFailsOnlyTheUnansweredCallsEvenIfTheChannelStaysHalfOpen(Rig rig) throws Exception {
        var caller = connectHalfOpen(rig);
        var answered = caller.call("a");
        var unanswered = caller.call("b");
        answer(2, "A");
        peer.channel().shutdownOutput();
        assertThat(await(answered)).isEqualTo("A");
        assertFails(unanswered, ChannelClosedException.class);
        assertFails(caller.call("c"), ChannelClosedException.class);
        assertThat(handler.channel().isOpen()).isTrue();
    }

    @OnEveryTransport
    void anUpgradeFailsTheCallsInFlight(Rig rig) throws Exception {
        handler = new Recorder<>() {
            @Override
            public void onRead(Channel<Call<String, String>> channel, String line) {
                channel.<String>upgrade(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
            }
        };
        var pending = connect(rig, byId()).call("1:a");
        answer(1, "switch");
        assertFails(pending, ChannelClosedException.class);
    }

    @OnEveryTransport
    void anEncoderFailureFailsOnlyItsCall(Rig rig) throws Exception {
        var caller = connect(rig, Calls.inOrder());
        var before = caller.call("a");
        var bad = caller.call("unencodable");
        var after = caller.call("b");
        assertFails(bad, IOException.class);
        answer(2, "A", "B");
        assertThat(List.of(await(before), await(after))).containsExactly("A", "B");
    }

    @OnEveryTransport
    void manyThreadsShareOneCallerAndEachGetsItsOwnReplies(Rig rig) throws Exception {
        Server echo = rig.serve(p -> p.add(Codecs.lines()).handle(Channel::write));
        for (var calls : List.of(byId(), Calls.<String, String>inOrder())) {
            var caller = connect(rig, echo, calls);
            try (var threads = Executors.newFixedThreadPool(4)) {
                var requests = IntStream.range(0, 2000).mapToObj(i -> i + ":x").toList();
                var replies = requests.stream()
                        .map(request -> CompletableFuture.supplyAsync(() -> caller.call(request), threads)
                                .thenCompose(reply -> reply))
                        .toList();
                for (int i = 0; i < requests.size(); i++) {
                    assertThat(await(replies.get(i))).isEqualTo(requests.get(i));
                }
            }
        }
    }

    @OnEveryTransport
    void aGracefulShutdownWaitsForLiveCallsButNotForTimedOutOnes(Rig rig) throws Exception {
        var caller = connect(rig, Calls.inOrder());
        var live = caller.call("a");
        assertFails(caller.call("never answered", SOON), TimeoutException.class);
        var terminated = clients.shutdown(Duration.ofMinutes(1));
        await("the loop drains", Internals.reactor(clients.next())::isShuttingDown);
        answer(2, "A");
        assertThat(await(live)).isEqualTo("A");
        await(terminated);
        assertThat(handler.reason().kind()).isEqualTo(Kind.SHUTDOWN);
    }

    @OnEveryTransport
    void aHalfOpenChannelStillHearsOfAShutdown(Rig rig) throws Exception {
        var pending = connectHalfOpen(rig).call("a");
        peer.next();
        peer.channel().shutdownOutput();
        assertFails(pending, ChannelClosedException.class);
        var _ = clients.shutdown(Duration.ofSeconds(3));
        assertThat(handler.reason().kind()).isNotEqualTo(Kind.ABORTED);
    }

    private static Calls<String, String> byId() {
        UnaryOperator<String> id = line -> line.contains(":") ? line.substring(0, line.indexOf(':')) : null;
        return Calls.byId(id, id);
    }

    private Caller<String, String> connectHalfOpen(Rig rig) throws Exception {
        handler = new Recorder<>() {
            @Override
            public void onEof(Channel<Call<String, String>> channel) {}
        };
        return connect(rig, Calls.inOrder());
    }

    private Caller<String, String> connect(Rig rig, Calls<String, String> calls) throws Exception {
        return connect(rig, rig.serve(p -> p.add(Codecs.lines()).handle(peer)), calls);
    }

    private Caller<String, String> connect(Rig rig, Server server, Calls<String, String> calls) throws Exception {
        clients = rig.group(b -> b);
        return new Caller<>(await(rig.client(clients)
                .pipeline(p -> p.add(Codecs.lines())
                        .<String, String>map(line -> line, CallsTest::encode)
                        .add(calls)
                        .handle(handler))
                .connect(server.localAddress())));
    }

    private static String encode(String request) throws IOException {
        if (request.equals("unencodable")) {
            throw new IOException(request);
        }
        return request;
    }

    /** Has the peer wait for so many requests, and then write these lines. */
    private void answer(int requests, String... lines) throws Exception {
        for (int i = 0; i < requests; i++) {
            peer.next();
        }
        for (String line : lines) {
            peer.channel().write(line);
        }
    }

    private static void assertFails(CompletableFuture<String> reply, Class<? extends Exception> expected) {
        assertThatThrownBy(() -> await(reply)).hasCauseInstanceOf(expected);
    }
}
