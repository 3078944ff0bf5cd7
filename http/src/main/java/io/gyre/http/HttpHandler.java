package io.gyre.http;

import io.gyre.http.internal.server.Answers;
import java.util.Objects;
import java.util.function.Function;

/**
 * Answers requests. One handler serves all connections. Unless it is offloaded it runs on a loop, and must not block.
 */
@FunctionalInterface
public interface HttpHandler {
    /** What this throws is logged and answered with a 500 that tells nothing; but see {@link HttpException}. */
    Answer handle(Request request) throws Exception;

    /** This handler inside a filter. */
    default HttpHandler with(HttpFilter filter) {
        Objects.requireNonNull(filter, "filter");
        Function<Request, Answer> next = request -> Answers.from(this, request);
        return request -> filter.filter(request, next);
    }
}
