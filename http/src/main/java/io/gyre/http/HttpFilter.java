package io.gyre.http;

import java.util.function.Function;

/** Wraps a handler, to change its requests or answers, or to watch them. It runs on the loop unless it is inside offloaded code. */
@FunctionalInterface
public interface HttpFilter {
    /**
     * Answers a request, usually by way of {@code next}. What that throws comes back as a failed answer, so that {@link Answer#map} and {@link Answer#recover} see every failure.
     */
    Answer filter(Request request, Function<Request, Answer> next) throws Exception;
}
