package io.gyre.http;

import io.gyre.channel.Initializer;
import io.gyre.channel.Offload;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;

/** What a handler makes of a request: a {@link Response}, or a way to one. Immutable values, for any thread. */
public sealed interface Answer permits Response, Answers.Later, Answers.Offloaded, Answers.Interim, Answers.Switch {
    /** An answer that comes when the future completes. Failing the future is like throwing from the handler. */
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
        if (!interim.isInterim()) {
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
}
