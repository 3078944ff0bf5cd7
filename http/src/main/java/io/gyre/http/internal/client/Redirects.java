package io.gyre.http.internal.client;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.http.ClientFilter;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Futures;
import io.gyre.http.internal.message.Target;
import io.gyre.spi.loop.CallFuture;
import java.net.ProtocolException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Follows redirects. A redirect that cannot be followed safely is the response. */
public record Redirects(int most) implements ClientFilter {
    private static final Set<Integer> STATUSES = Set.of(301, 302, 303, 307, 308);

    /** Any other field may be a credential, such as an API key. */
    private static final List<String> HARMLESS = List.of(
            "accept",
            "accept-encoding",
            "accept-language",
            "user-agent",
            "range",
            "content-type",
            "content-encoding",
            "content-language");

    @Override
    public CompletableFuture<Response> filter(Request request, Function<Request, CompletableFuture<Response>> next) {
        var result = new CallFuture<Response>();
        follow(request, next, most, result);
        return result;
    }

    private void follow(
            Request request,
            Function<Request, CompletableFuture<Response>> next,
            int left,
            CallFuture<Response> result) {
        CompletableFuture<Response> call = next.apply(request);
        result.waitsFor(call);
        call.thenAccept(response -> {
                    Request onward = redirected(request, response);
                    if (onward != null || !result.complete(response)) {
                        bodyOf(response).cancel();
                    }
                    if (onward != null && left == 0) {
                        result.completeExceptionally(
                                new ProtocolException("there were more than " + most + " redirects"));
                    } else if (onward != null && !result.isDone()) {
                        follow(onward, next, left - 1, result);
                    }
                })
                .exceptionally(failure -> {
                    result.completeExceptionally(Futures.causeOf(failure));
                    return null;
                });
    }

    private static @Nullable Request redirected(Request request, Response response) {
        String location = STATUSES.contains(response.status()) ? response.header("location") : null;
        if (location == null) {
            return null;
        }
        boolean toGet = response.status() == 303
                ? !isHead(request)
                : response.status() < 303 && request.method().equals("POST");
        if (!toGet && bodyOf(request) instanceof Body.Streamed) {
            return null;
        }
        try {
            Request onward =
                    Request.of(toGet ? "GET" : request.method(), Target.resolve(Origin.urlOf(request), location));
            Origin from = Origin.of(Origin.urlOf(request));
            Origin to = Origin.of(Origin.urlOf(onward));
            Headers headers = from.equals(to) ? request.headers() : harmless(request.headers());
            if (from.secure() && !to.secure()) {
                return null;
            }
            return toGet
                    ? onward.headers(headers.without("content-type")
                            .without("content-encoding")
                            .without("content-language")
                            .without("expect"))
                    : withBody(onward.headers(headers), bodyOf(request));
        } catch (IllegalArgumentException notHttp) {
            return null;
        }
    }

    private static Headers harmless(Headers all) {
        Headers kept = Headers.NONE;
        for (String name : HARMLESS) {
            for (String value : all.all(name)) {
                kept = kept.with(name, value);
            }
        }
        return kept;
    }
}
