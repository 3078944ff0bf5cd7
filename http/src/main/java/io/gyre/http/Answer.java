package io.gyre.http;

import static io.gyre.http.internal.message.Messages.isInterim;

import io.gyre.channel.Initializer;
import io.gyre.channel.Offload;
import io.gyre.http.internal.server.Answers;
import io.gyre.spi.loop.Checks;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** What a handler makes of a request: a {@link Response}, or a way to one. Immutable values, for any thread. */
public sealed interface Answer
        permits Response,
                Answers.Later,
                Answers.Offloaded,
                Answers.Interim,
                Answers.Switch,
                Answers.Failed,
                Answers.Wrapped {
    /** An answer that comes when the future completes. Failing the future is like throwing from the handler. It is cancelled if the client leaves, so pass a {@code copy()} of one that requests share. */
    static Answer later(CompletionStage<? extends Answer> answer) {
        return new Answers.Later(Objects.requireNonNull(answer, "answer"));
    }

    /** An answer from code that may block, which the server runs on a virtual thread. */
    static Answer offloaded(Callable<? extends Answer> code) {
        return offloaded(Offload.virtualThreads().executor(), code);
    }

    /** An answer from code that the server runs on an executor, under its {@code maxRunningHandlers}. A refusal is a 503. */
    static Answer offloaded(Executor executor, Callable<? extends Answer> code) {
        return new Answers.Offloaded(
                Objects.requireNonNull(executor, "executor"), Objects.requireNonNull(code, "code"));
    }

    /** An interim response, such as 103, and then the rest. A client that speaks HTTP/1.0 gets only the rest. */
    static Answer interim(Response interim, Answer rest) {
        if (!isInterim(interim)) {
            throw new IllegalArgumentException(
                    "an interim response has a status of 1xx but 101, not " + interim.status());
        }
        return new Answers.Interim(interim, Objects.requireNonNull(rest, "rest"));
    }

    /**
     * A 101 to a request with {@code Upgrade}, or a 2xx to a {@code CONNECT}, after which the connection has another
     * pipeline. That gets whatever the client sent after the request.
     */
    static Answer switching(Response response, Initializer pipeline) {
        return new Answers.Switch(
                Objects.requireNonNull(response, "response"), Objects.requireNonNull(pipeline, "pipeline"));
    }

    /** This answer with its final response changed, whatever brings that: also a failure's 500, and a switch's 101. It may run on the loop. */
    default Answer map(UnaryOperator<Response> change) {
        return new Answers.Wrapped(this, new Answers.Change(Objects.requireNonNull(change, "change")));
    }

    /** This answer, or another if it fails. The function runs on the loop, and may throw. */
    default Answer recover(Function<Throwable, ? extends Answer> other) {
        return new Answers.Wrapped(this, new Answers.Recovery(Objects.requireNonNull(other, "other")));
    }

    /** This answer if it comes in time, by the loop's clock. Otherwise it is cancelled, and fails with an {@link HttpException} of 503. */
    default Answer within(Duration timeout) {
        return new Answers.Wrapped(this, new Answers.Deadline(Checks.timeout("timeout", timeout)));
    }

    /** This answer with any offloaded code of it wrapped, as to carry a trace's context to that thread. */
    default Answer aroundOffloaded(UnaryOperator<Callable<? extends Answer>> wrapper) {
        return new Answers.Wrapped(this, new Answers.Around(Objects.requireNonNull(wrapper, "wrapper")));
    }
}
