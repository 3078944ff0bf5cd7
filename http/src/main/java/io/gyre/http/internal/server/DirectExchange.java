package io.gyre.http.internal.server;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.isInterim;
import static io.gyre.http.internal.message.Messages.receivedIn;

import io.gyre.channel.Connection;
import io.gyre.http.Answer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.RequestContext;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.GuardedFuture;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** An exchange whose request is made up, and whose response goes to a future. It belongs to the connection's loop. */
public final class DirectExchange implements ServerExchange.Host {
    private final CompletableFuture<Response> result = new GuardedFuture<>();
    private final EventLoop loop;
    private final ServerExchange exchange;

    private DirectExchange(ServerSettings server, EventLoop loop) {
        this.loop = loop;
        exchange = new ServerExchange(server, this, null);
    }

    public static CompletableFuture<Response> start(ServerSettings server, Request request, Connection connection) {
        var direct = new DirectExchange(server, connection.loop());
        direct.post(() ->
                direct.exchange.start(receivedIn(request, new RequestContext(connection, direct.loop.nanoTime())), 0));
        direct.result.whenComplete((_, _) -> direct.post(() -> direct.exchange.end(0, false)));
        return direct.result;
    }

    @Override
    public EventLoop loop() {
        return loop;
    }

    @Override
    public void charge(long bytes) {}

    @Override
    public CompletableFuture<Answer> offload(Executor executor, Callable<? extends Answer> code, long bytes) {
        var answer = new CompletableFuture<Answer>();
        executor.execute(() -> {
            try {
                Answer given = code.call();
                post(() -> answer.complete(given));
            } catch (Throwable thrown) {
                post(() -> answer.completeExceptionally(thrown));
            }
        });
        return answer;
    }

    @Override
    public boolean post(Runnable change) {
        try {
            loop.execute(() -> {
                change.run();
                deliver();
            });
            return true;
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(e);
            return false;
        }
    }

    private void deliver() {
        while (exchange.isReady()) {
            Response response = Answers.responseOf(Objects.requireNonNull(exchange.poll()));
            if (!isInterim(response)) {
                exchange.end(Math.max(0, bodyOf(response).length()), !result.isDone());
                if (!result.complete(response)) {
                    bodyOf(response).cancel();
                }
            }
        }
    }
}
