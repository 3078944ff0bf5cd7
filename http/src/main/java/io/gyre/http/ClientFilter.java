package io.gyre.http;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Wraps a client's calls of {@code send} and {@code stream}, to change or watch them. It runs on the caller's thread, or for a redirect on a loop. */
@FunctionalInterface
public interface ClientFilter {
    /** Gets the response to a request, whose target is a URL; usually by way of {@code next}. */
    CompletableFuture<Response> filter(Request request, Function<Request, CompletableFuture<Response>> next);
}
