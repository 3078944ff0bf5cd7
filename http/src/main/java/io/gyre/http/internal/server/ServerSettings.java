package io.gyre.http.internal.server;

import io.gyre.http.HttpException;
import io.gyre.http.HttpHandler;
import io.gyre.http.Request;
import io.gyre.http.internal.http2.StreamService;
import io.gyre.spi.memory.TypicalSize;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Settings copied from {@link HttpServer.Builder}, and what a server's connections learn together. */
public record ServerSettings(
        HttpHandler handler,
        @Nullable StreamService service,
        Predicate<Request> streamed,
        int maxTargetBytes,
        int maxHeadBytes,
        int maxBodyBytes,
        int maxPipelined,
        int maxStreams,
        int minBodyRate,
        Duration headTimeout,
        Duration idleTimeout,
        TypicalSize responses,
        PipeliningLimit pipelining) {

    /** What to reserve of {@link #pipelining} for a response that has yet to be made. */
    public int expectedResponseBytes(boolean hasResponded) {
        return hasResponded
                ? Math.max(responses.bytes(), PipeliningLimit.MIN_RESPONSE_BYTES)
                : PipeliningLimit.FIRST_RESPONSES_BYTES;
    }

    /** Whether the handler gets a request before its body. If the user's test fails, this throws the refusal. */
    public boolean streams(Request head) {
        try {
            return streamed.test(head);
        } catch (HttpException refusal) {
            throw refusal;
        } catch (RuntimeException e) {
            throw new HttpException(Answers.forFailure(head, e).status(), "the server failed");
        }
    }
}
