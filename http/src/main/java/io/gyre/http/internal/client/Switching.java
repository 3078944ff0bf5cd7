package io.gyre.http.internal.client;

import static io.gyre.http.internal.message.Messages.isConnect;
import static io.gyre.http.internal.message.Messages.switches;

import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.channel.Initializer;
import io.gyre.http.HttpConnection;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.UpgradeRefusedException;
import io.gyre.http.internal.message.Futures;
import io.gyre.http.internal.message.Target;
import io.gyre.spi.loop.CallFuture;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A client's switch to another protocol. */
public final class Switching {
    private Switching() {}

    /**
     * As {@link HttpConnection#upgrade}.
     *
     * @param send starts the exchange
     */
    public static <O> CompletableFuture<Channel<O>> start(
            Request request,
            Function<Response, Initializer.Typed<O>> pipeline,
            Function<ClientExchange.Wishes, CompletableFuture<Response>> send) {
        var result = new CallFuture<Channel<O>>();
        CompletableFuture<Response> answered = send.apply(new ClientExchange.Wishes(
                Long.MAX_VALUE,
                null,
                (response, old) -> {
                    old.connection().set(HttpConnection.SWITCH_RESPONSE, response);
                    if (isConnect(request)) {
                        // TLS in the tunnel must check the name of the server at its end, not the proxy's.
                        var target = new Target.Absolute("https", request.target(), "/");
                        old.connection().set(Client.TARGET, Origin.of(target).address());
                    }
                    Channel<O> upgraded = old.upgrade(pipeline.apply(response));
                    // As with connect, the caller gets the channel after its handler's onOpen, which is due before any
                    // task.
                    Futures.onLoop(upgraded, () -> result.complete(upgraded));
                    upgraded.connection().closed().thenRun(() -> result.complete(upgraded));
                    result.whenComplete((_, failure) -> {
                        if (failure != null) {
                            upgraded.abort();
                        }
                    });
                },
                null));
        answered.whenComplete((response, failure) -> {
            if (failure != null || !switches(response, request)) {
                result.completeExceptionally(failure != null ? failure : new UpgradeRefusedException(response));
            }
        });
        result.waitsFor(answered);
        return result;
    }
}
