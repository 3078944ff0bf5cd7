package io.gyre.http.internal.server;

import static io.gyre.http.internal.message.Messages.bodyOf;

import io.gyre.channel.Initializer;
import io.gyre.http.Answer;
import io.gyre.http.HttpException;
import io.gyre.http.HttpHandler;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Futures;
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
public final class Answers {
    private static final System.Logger LOGGER = System.getLogger("io.gyre");

    public record Later(CompletionStage<? extends Answer> future) implements Answer {}

    public record Offloaded(Executor executor, Callable<? extends Answer> code) implements Answer {}

    public record Interim(Response response, Answer rest) implements Answer {}

    public record Switch(Response response, Initializer pipeline) implements Answer {}

    public record Failed(Throwable cause) implements Answer {}

    public record Wrapped(Answer inner, Step step) implements Answer {}

    /** What is to be done with an answer that has yet to come. */
    sealed interface Step {}

    public record Change(UnaryOperator<Response> change) implements Step {}

    public record Recovery(Function<Throwable, ? extends Answer> other) implements Step {}

    public record Deadline(Duration timeout) implements Step {}

    public record Around(UnaryOperator<Callable<? extends Answer>> wrapper) implements Step {}

    private Answers() {}

    /** The response of an answer that is one, or that is a switch. */
    public static Response responseOf(Answer ready) {
        return ready instanceof Switch it ? it.response : (Response) ready;
    }

    /** A handler's answer, which is a failed one if it throws. */
    public static Answer from(HttpHandler handler, Request request) {
        try {
            return Objects.requireNonNull(handler.handle(request), "the handler returned null");
        } catch (Throwable thrown) {
            return new Failed(thrown);
        }
    }

    /** What the client is told when a handler fails. */
    public static Response forFailure(Request request, Throwable thrown) {
        Throwable cause = Futures.causeOf(thrown);
        if (cause instanceof HttpException refusal) {
            return Response.ofText(refusal.status(), refusal.getMessage() + "\n");
        }
        if (cause instanceof RejectedExecutionException) {
            return Response.ofText(503, "the server is too busy");
        }
        // A handler that was reading the body when the client spoilt it or left is not at fault.
        boolean clients = bodyOf(request) instanceof Body.Streamed(BodyPipe stream) && stream.hasFailed();
        LOGGER.log(
                clients ? Level.DEBUG : Level.WARNING,
                "The handler failed on " + request + " from " + request.connection(),
                cause);
        return Response.ofText(500, "the server failed\n");
    }

    /** An answer will never be sent, so whatever produces it or its body can stop. */
    public static void cancel(@Nullable Answer answer) {
        switch (answer) {
            case Response response -> bodyOf(response).cancel();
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
