package io.gyre.http.internal.proxy;

import static io.gyre.http.internal.message.Messages.announcedLength;
import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.hasPathTarget;
import static io.gyre.http.internal.message.Messages.maySwitch;

import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.Initializer;
import io.gyre.http.Answer;
import io.gyre.http.HttpConnection;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.UpgradeRefusedException;
import io.gyre.http.internal.client.ClientCore;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.client.Origin;
import io.gyre.http.internal.client.PooledCall;
import io.gyre.http.internal.client.Switching;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Target;
import io.gyre.http.internal.server.Answers;
import io.gyre.stage.Pipe;
import java.lang.System.Logger.Level;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** One request on its way through a {@link ReverseProxy}. Its steps follow each other, on whichever loop has the last result. */
public final class Forwarding {
    private static final System.Logger LOGGER = System.getLogger("io.gyre");

    /** A body up to this length is passed on whole, which is cheaper than a stream. */
    public static final int COLLECTED_BYTES = 16 * 1024;

    private static final int MAX_INTERIMS = 16;

    private final ClientCore client;
    private final List<Target.Absolute> upstreams;
    private final int first;
    private final Request request;
    private final Request onward;

    /** What the server is waiting for: the next interim response, or the final one. */
    private volatile CompletableFuture<Answer> next = new CompletableFuture<>();

    private volatile @Nullable Future<?> call;
    private volatile @Nullable PooledCall pooled;
    private int tries;
    private int interims;

    /** An upstream's path is put before the request's, and so does not end with a slash. */
    public Forwarding(ClientCore client, List<Target.Absolute> upstreams, int first, Request request, Request onward) {
        this.client = client;
        this.upstreams = upstreams;
        this.first = first;
        this.request = request;
        this.onward = onward;
    }

    public Answer start() {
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
        Target.Absolute base = upstreams.get((first + tries++) % upstreams.size());
        String rest = hasPathTarget(request)
                ? request.target()
                : Origin.urlOf(request).rest();
        var upstream =
                new Target.Absolute(base.scheme(), base.authority(), base.rest().concat(rest));

        if (maySwitch(request)
                && announcedLength(request) == 0
                && request.headers().contains("upgrade", "websocket")) {
            switchTo(upstream);
        } else {
            CompletableFuture<Response> answered =
                    send(upstream, onward, new ClientExchange.Wishes(COLLECTED_BYTES, this::onInterim, null, null));
            watch(answered);
            answered.whenComplete((response, failure) -> {
                if (failure == null) {
                    answer(passed(response));
                } else {
                    onFailure(upstream, failure);
                }
            });
        }
    }

    private CompletableFuture<Response> send(Target.Absolute upstream, Request sent, ClientExchange.Wishes wishes) {
        PooledCall started = client.call(upstream, sent, wishes);
        pooled = started;
        return started.result;
    }

    private void watch(Future<?> started) {
        call = started;
        if (next.isCancelled()) {
            cancelCall();
        }
    }

    /** Only for WebSocket: a switch to h2c would let the client past everything that stands before this handler. */
    private void switchTo(Target.Absolute upstream) {
        Request asking = onward.header("connection", "upgrade").header("upgrade", "websocket");
        CompletableFuture<Channel<Payload>> switching =
                Switching.start(asking, Forwarding::pipeFor, wishes -> send(upstream, asking, wishes));
        watch(switching);
        switching.whenComplete((channel, failure) -> {
            if (failure instanceof UpgradeRefusedException refusal) {
                answer(passed(refusal.response()));
            } else if (failure != null) {
                onFailure(upstream, failure);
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

    private static Initializer.Typed<Payload> pipeFor(Response agreed) {
        if (!agreed.headers().contains("upgrade", "websocket")) {
            throw new CompletionException(
                    new BadInputException("the server switched to another protocol than WebSocket"));
        }
        return Pipe::waiting;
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
        if (Fields.has(response.headers(), Fields.TRANSFER_ENCODING)
                && !response.headers().items("transfer-encoding").stream()
                        .allMatch(coding -> coding.matches("(?i)chunked|identity"))) {
            bodyOf(response).cancel();
            return Response.ofText(502, "the upstream server used an unknown transfer coding\n");
        }
        return response.headers(response.headers().endToEnd());
    }

    private void onFailure(Target.Absolute upstream, Throwable failure) {
        if (next.isDone()) {
            return;
        }
        LOGGER.log(Level.DEBUG, () -> "Cannot forward " + request + " to " + upstream.authority() + ": " + failure);
        if (!Objects.requireNonNull(pooled).mayHaveArrived() && tries < upstreams.size()) {
            tryNext();
            return;
        }
        // A connect that times out is a SocketTimeoutException.
        if (!Objects.requireNonNull(pooled).mayHaveArrived()
                && (failure instanceof TimeoutException || failure instanceof RejectedExecutionException)) {
            next.completeExceptionally(new HttpException(503, "no connection to an upstream server was free", failure));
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
