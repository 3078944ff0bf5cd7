package io.gyre.micrometer;

import io.gyre.http.ClientFilter;
import io.gyre.http.HttpFilter;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.micrometer.core.instrument.binder.http.Outcome;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.RequestReplyReceiverContext;
import io.micrometer.observation.transport.RequestReplySenderContext;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Filters that make an observation of each HTTP exchange. With Micrometer's handlers, that gives a timer, and a span whose context
 * travels in the requests' headers. It needs {@code gyre-http}. Any thread may call it.
 */
public final class HttpObservations {
    /** A peer may make up others, and each would be a new time series. */
    private static final Set<String> METHODS =
            Set.of("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT", "QUERY");

    private HttpObservations() {}

    /** As {@link #server(ObservationRegistry, Function)}, with {@code UNKNOWN} for every route. */
    public static HttpFilter server(ObservationRegistry registry) {
        return server(registry, _ -> "UNKNOWN");
    }

    /**
     * Observes {@code http.server.requests}, until the response is written. The observation is current in the handler, also if that is offloaded.
     *
     * @param route gives the tag {@code uri}, which must have few values, such as {@code /users/{id}}
     */
    public static HttpFilter server(ObservationRegistry registry, Function<Request, String> route) {
        return (request, next) -> {
            var context = new RequestReplyReceiverContext<Request, Response>(Request::header);
            context.setCarrier(request);
            Observation observation = begin(
                    Observation.createNotStarted("http.server.requests", () -> context, registry)
                            .lowCardinalityKeyValue("uri", route.apply(request)),
                    request);
            request.outcome()
                    .thenAccept(
                            outcome -> end(observation, outcome.completed() ? outcome.status() : 0, outcome.failure()));
            try (var _ = observation.openScope()) {
                return next.apply(request).aroundOffloaded(code -> () -> {
                    try (var _ = observation.openScope()) {
                        return code.call();
                    }
                });
            }
        };
    }

    /** Observes {@code http.client.requests}, until the call's future completes. Its parent is the caller's current observation. */
    public static ClientFilter client(ObservationRegistry registry) {
        return (request, next) -> {
            var sent = new AtomicReference<>(request);
            var context = new RequestReplySenderContext<Request, Response>(
                    (_, name, value) -> sent.updateAndGet(
                            it -> it.headers(it.headers().without(name).with(name, value))),
                    Kind.CLIENT);
            context.setCarrier(request);
            Observation observation = begin(
                    Observation.createNotStarted("http.client.requests", () -> context, registry)
                            .lowCardinalityKeyValue("client.name", request.host()),
                    request);
            try {
                CompletableFuture<Response> call = next.apply(Objects.requireNonNull(sent.get()));
                call.whenComplete(
                        (response, failure) -> end(observation, response == null ? 0 : response.status(), failure));
                return call;
            } catch (RuntimeException e) {
                end(observation, 0, e);
                throw e;
            }
        };
    }

    private static Observation begin(Observation observation, Request request) {
        String method = METHODS.contains(request.method()) ? request.method() : "OTHER";
        return observation
                .contextualName("http " + method.toLowerCase(Locale.ROOT))
                .lowCardinalityKeyValue("method", method)
                .highCardinalityKeyValue("http.url", request.rawPath())
                .start();
    }

    /** The status is 0 if no whole response was passed. */
    private static void end(Observation observation, int status, @Nullable Throwable failure) {
        if (failure != null) {
            observation.error(failure);
        }
        observation
                .lowCardinalityKeyValue("status", status == 0 ? "UNKNOWN" : Integer.toString(status))
                .lowCardinalityKeyValue("outcome", Outcome.forStatus(status).name())
                .stop();
    }
}
