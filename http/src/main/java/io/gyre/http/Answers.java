package io.gyre.http;

import io.gyre.channel.Initializer;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The answers that are not yet, or not only, a response. */
final class Answers {
    private static final System.Logger LOGGER = System.getLogger("io.gyre");

    record Later(CompletionStage<? extends Answer> future) implements Answer {}

    record Offloaded(Executor executor, Callable<? extends Answer> code) implements Answer {}

    record Interim(Response response, Answer rest) implements Answer {}

    record Switch(Response response, Initializer pipeline) implements Answer {}

    record Failed(Throwable cause) implements Answer {}

    record Wrapped(Answer inner, Step step) implements Answer {}

    /** What is to be done with an answer that has yet to come. */
    sealed interface Step {}

    record Change(UnaryOperator<Response> change) implements Step {}

    record Recovery(Function<Throwable, ? extends Answer> other) implements Step {}

    record Deadline(Duration timeout) implements Step {}

    record Around(UnaryOperator<Callable<? extends Answer>> wrapper) implements Step {}

    private Answers() {}

    /** The response of an answer that is one, or that is a switch. */
    static Response responseOf(Answer ready) {
        return ready instanceof Switch it ? it.response : (Response) ready;
    }

    /** A handler's answer, which is a failed one if it throws. */
    static Answer from(HttpHandler handler, Request request) {
        try {
            return Objects.requireNonNull(handler.handle(request), "the handler returned null");
        } catch (Throwable thrown) {
            return new Failed(thrown);
        }
    }

    /** What the client is told when a handler fails. */
    static Response forFailure(Request request, Throwable thrown) {
        Throwable cause = Futures.causeOf(thrown);
        if (cause instanceof HttpException refusal) {
            return Response.ofText(refusal.status(), refusal.getMessage() + "\n");
        }
        if (cause instanceof RejectedExecutionException) {
            return Response.ofText(503, "the server is too busy");
        }
        // A handler that was reading the body when the client spoilt it or left is not at fault.
        boolean clients = request.content() instanceof Body.Streamed(BodyStream stream) && stream.hasFailed();
        LOGGER.log(
                clients ? Level.DEBUG : Level.WARNING,
                "The handler failed on " + request + " from " + request.connection(),
                cause);
        return Response.ofText(500, "the server failed\n");
    }

    /** An answer will never be sent, so whatever produces it or its body can stop. */
    static void cancel(@Nullable Answer answer) {
        switch (answer) {
            case Response response -> response.content().cancel();
            case Later later -> {
                later.future.thenAccept(Answers::cancel);
                later.future.toCompletableFuture().cancel(false);
            }
            case Wrapped wrapped -> cancel(wrapped.inner);
            case Interim interim -> cancel(interim.rest);
            case null, default -> {}
        }
    }
}
