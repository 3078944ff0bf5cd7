package io.gyre.http;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.stage.Pipe;
import java.lang.System.Logger.Level;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One request on its way through a {@link ReverseProxy}. Its steps follow each other, on whichever loop has the last result. */
final class Forwarding {
    private static final System.Logger LOGGER = System.getLogger("io.gyre");

    /** A response up to this length is passed on whole, which is cheaper than a stream. */
    private static final int COLLECTED_BYTES = 16 * 1024;

    private static final int MAX_INTERIMS = 16;

    private final HttpClient client;
    private final List<String> upstreams;
    private final int first;
    private final Request request;
    private final Headers headers;

    /** What the server is waiting for: the next interim response, or the final one. */
    private volatile CompletableFuture<Answer> next = new CompletableFuture<>();

    private volatile @Nullable Future<?> call;
    private volatile boolean connected;
    private int tries;
    private int interims;

    Forwarding(HttpClient client, List<String> upstreams, int first, Request request, Headers headers) {
        this.client = client;
        this.upstreams = upstreams;
        this.first = first;
        this.request = request;
        this.headers = headers;
    }

    Answer start() {
        Answer answer = await(next);
        tryNext();
        return answer;
    }

    private Answer await(CompletableFuture<Answer> future) {
        future.whenComplete((_, cancelled) -> {
            if (cancelled != null) {
                cancelCall();
            }
        });
        return Answer.later(future);
    }

    private void cancelCall() {
        Future<?> running = call;
        if (running != null) {
            running.cancel(false);
        }
    }

    private void tryNext() {
        String upstream = upstreams.get((first + tries++) % upstreams.size());
        String query = request.rawQuery();
        Request onward = Request.of(request.method(), upstream + request.rawPath() + (query == null ? "" : "?" + query))
                .headers(headers)
                .with(request.content());
        if (request.maySwitch()
                && request.announcedLength() == 0
                && request.headers().contains("upgrade", "websocket")) {
            switchTo(upstream, onward);
        } else {
            PooledCall pooled = client.call(onward, new ClientExchange.Wishes(COLLECTED_BYTES, this::onInterim, null));
            watch(pooled.result);
            pooled.result.whenComplete((response, failure) -> {
                if (failure == null) {
                    answer(passed(response));
                } else {
                    onFailure(upstream, failure, pooled.mayHaveArrived());
                }
            });
        }
    }

    private void watch(Future<?> started) {
        call = started;
        if (next.isCancelled()) {
            cancelCall();
        }
    }

    /** Only for WebSocket: a switch to h2c would let the client past everything that stands before this handler. */
    private void switchTo(String upstream, Request onward) {
        CompletableFuture<Channel<Payload>> switching = client.upgrade(
                onward.header("connection", "upgrade").header("upgrade", "websocket"),
                _ -> Pipe::waiting,
                Headers.NONE,
                () -> connected = true);
        watch(switching);
        switching.whenComplete((channel, failure) -> {
            if (failure instanceof UpgradeRefusedException refusal) {
                answer(passed(refusal.response()));
            } else if (failure != null) {
                onFailure(upstream, failure, connected);
            } else {
                Response agreed = Objects.requireNonNull(channel.connection().get(HttpConnection.SWITCH_RESPONSE));
                request.outcome().whenComplete((outcome, _) -> {
                    if (outcome == null || !outcome.completed() || outcome.status() != agreed.status()) {
                        channel.abort();
                    }
                });
                answer(Answer.switching(
                        agreed.headers(agreed.headers()
                                .endToEnd()
                                .with("connection", "upgrade")
                                .with("upgrade", "websocket")),
                        p -> p.handle(Pipe.to(switching))));
            }
        });
    }

    /** The client has had its own 100 from this server. */
    private void onInterim(Response interim) {
        if (interim.status() != 100 && interims++ < MAX_INTERIMS) {
            CompletableFuture<Answer> waiting = next;
            next = new CompletableFuture<>();
            Answer answer = Answer.interim(interim.headers(interim.headers().endToEnd()), await(next));
            if (!waiting.complete(answer)) {
                Answers.cancel(answer);
            }
        }
    }

    private static Response passed(Response response) {
        if (response.headers().has(Fields.TRANSFER_ENCODING)
                && !response.headers().items("transfer-encoding").stream()
                        .allMatch(coding -> coding.matches("(?i)chunked|identity"))) {
            response.content().cancel();
            return Response.ofText(502, "the upstream server used an unknown transfer coding\n");
        }
        return response.headers(response.headers().endToEnd());
    }

    private void onFailure(String upstream, Throwable failure, boolean mayHaveArrived) {
        if (next.isDone()) {
            return;
        }
        LOGGER.log(Level.DEBUG, () -> "Cannot forward " + request + " to " + upstream + ": " + failure);
        if (!mayHaveArrived && tries < upstreams.size()) {
            tryNext();
            return;
        }
        boolean late = failure instanceof TimeoutException || failure instanceof SocketTimeoutException;
        next.completeExceptionally(
                late
                        ? new HttpException(504, "the upstream server did not answer in time", failure)
                        : new HttpException(502, "the upstream server failed", failure));
    }

    private void answer(Answer answer) {
        if (!next.complete(answer)) {
            Answers.cancel(answer);
        }
    }
}
