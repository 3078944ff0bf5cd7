package io.gyre.http;

import io.gyre.channel.Initializer;
import java.lang.System.Logger.Level;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** The answers that are not yet, or not only, a response. */
final class Answers {
    private static final System.Logger LOGGER = System.getLogger("io.gyre");

    record Later(CompletionStage<? extends Answer> future) implements Answer {}

    record Offloaded(Executor executor, Callable<? extends Answer> code) implements Answer {}

    record Interim(Response response, Answer rest) implements Answer {}

    record Switch(Response response, Initializer pipeline) implements Answer {}

    private Answers() {}

    /** What the client is told when a handler fails. */
    static Response forFailure(Request request, Throwable thrown) {
        Throwable cause = thrown;
        while ((cause instanceof CompletionException || cause instanceof ExecutionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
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

    /** An answer will never be sent, so whatever produces its body can stop. */
    static void cancel(@Nullable Answer answer) {
        switch (answer) {
            case Response response -> response.content().cancel();
            case Later later -> later.future.thenAccept(Answers::cancel);
            case Interim interim -> cancel(interim.rest);
            case null, default -> {}
        }
    }
}
