package io.gyre.http;

/**
 * Answers requests. One handler serves all connections. Unless it is offloaded it runs on a loop, and must not block.
 */
@FunctionalInterface
public interface HttpHandler {
    /** What this throws is logged and answered with a 500 that tells nothing; but see {@link HttpException}. */
    Answer handle(Request request) throws Exception;
}
