package io.gyre.http.internal.server;

import static io.gyre.http.internal.message.Messages.allowsPipeline;
import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.contextOf;
import static io.gyre.http.internal.message.Messages.switches;

import io.gyre.http.Answer;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Futures;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One request's life on a server, whatever the version of HTTP: it runs the handler, works its {@link Answer} out to responses,
 * and cancels that when it is no longer wanted. Whoever owns it sends what {@link #poll} gives. It belongs to the loop.
 */
public final class ServerExchange {
    /** What a request, a future and an exchange take on the heap, beyond the head's text. */
    private static final int OWN_BYTES = 512;

    /** What it needs of its connection. */
    public interface Host {
        EventLoop loop();

        /** Charges the memory budget, or with a negative number releases it. */
        void charge(long bytes);

        CompletableFuture<Answer> offload(Executor executor, Callable<? extends Answer> code, long bytes);

        /** Runs a change as a task of the loop, and then polls. Any thread may call it. Returns false if it never will. */
        boolean post(Runnable change);

        /** As {@link #post}, but at once if the connection is only waiting for this. None of its own code is running. */
        default boolean runSoon(Runnable change) {
            return post(change);
        }
    }

    private record Pending(Answers.Step step, @Nullable Timer timer) {}

    private final ServerSettings settings;
    private final Host host;

    /** The steps that wait for a response, the innermost last. */
    private List<Pending> steps = List.of();

    private List<Response> interims = List.of();

    /** Streams that a filter has left out. It may be making the new body from them, so they last until the end. */
    private List<Body> replaced = List.of();

    /** Null if the head could not be read. Once there is a body, it has that. */
    private @Nullable Request request;

    /** The answer whose future is awaited. Offloaded code reads it, to see whether it is still wanted. */
    private volatile @Nullable Answer awaited;

    /** A response or a switch. */
    private @Nullable Answer ready;

    /** Whether the call that began to await the last future has returned. */
    private boolean waiting;

    private long chargedBytes;
    private long responseBytes;
    private int status;

    public ServerExchange(ServerSettings settings, Host host, @Nullable Request request) {
        this.settings = settings;
        this.host = host;
        this.request = request;
    }

    @Nullable
    public Request request() {
        return request;
    }

    /** Whether its final response has been taken. */
    public boolean hasBegun() {
        return status != 0;
    }

    public boolean isReady() {
        return ready != null || !interims.isEmpty();
    }

    /** Whether a switch is what {@link #poll} would give. */
    public boolean isSwitching() {
        return interims.isEmpty() && ready instanceof Answers.Switch;
    }

    /** Runs the handler on the request, which takes so much memory. */
    public void start(Request whole, long bytes) {
        start(whole, bytes, Answers.from(settings.handler(), whole));
    }

    /** For a handler that has been run already. */
    public void start(Request whole, long bytes, Answer answer) {
        request = whole;
        charge(OWN_BYTES + bytes);
        resolve(answer);
    }

    /** Puts a refusal in the place of whatever was to come, unless the response has begun. */
    public void refuse(Response refusal) {
        if (!hasBegun()) {
            giveUp(0);
            ready = refusal;
        }
    }

    /** The next thing to send: an interim response, the final one, or a switch. Null if there is none yet. */
    @Nullable
    public Answer poll() {
        if (!interims.isEmpty()) {
            return interims.removeFirst();
        }
        Answer last = ready;
        ready = null;
        if (last != null) {
            status = Answers.responseOf(last).status();
        }
        return last;
    }

    /** The final response has been taken, and whoever sends it is charged for it from now on. */
    public void releaseResponse() {
        charge(-responseBytes);
        responseBytes = 0;
    }

    /** Its response has been written whole, or never will be. */
    public void end(long bodyBytes, boolean completed) {
        giveUp(0);
        replaced.forEach(Body::cancel);
        charge(-chargedBytes);
        if (request != null) {
            contextOf(request).end(status, bodyBytes, completed);
        }
    }

    private void resolve(Answer first) {
        for (Answer answer = first; answer != null; ) {
            try {
                answer = step(answer);
            } catch (Throwable thrown) {
                Answers.cancel(answer);
                answer = new Answers.Failed(thrown);
            }
        }
    }

    /** Returns what an answer comes to, or null if that is awaited or ready. */
    private @Nullable Answer step(Answer answer) {
        switch (answer) {
            case Answers.Wrapped(Answer inner, Answers.Step step) -> {
                int depth = steps.size();
                steps = plus(
                        steps,
                        new Pending(
                                step,
                                step instanceof Answers.Deadline(Duration timeout)
                                        ? host.loop().schedule(() -> expire(depth, timeout), timeout)
                                        : null));
                return inner;
            }
            case Answers.Interim(Response interim, Answer rest) -> {
                interims = plus(interims, interim);
                return rest;
            }
            case Answers.Later(CompletionStage<? extends Answer> future) -> await(answer, future);
            case Answers.Offloaded code -> offload(code);
            case Response _, Answers.Switch _, Answers.Failed _ -> {
                return steps.isEmpty() ? conclude(answer) : applyStep(answer);
            }
        }
        return null;
    }

    private Answer applyStep(Answer answer) {
        Pending pending = steps.removeLast();
        if (pending.timer != null) {
            pending.timer.cancel();
        }
        if (pending.step instanceof Answers.Recovery(var other) && answer instanceof Answers.Failed(Throwable cause)) {
            return Objects.requireNonNull(other.apply(cause), "recover returned null");
        }
        if (!(pending.step instanceof Answers.Change(var change))) {
            return answer;
        }
        Response response =
                answer instanceof Answers.Failed(Throwable cause) ? explain(cause) : Answers.responseOf(answer);
        Response changed = Objects.requireNonNull(change.apply(response), "map returned null");
        if (bodyOf(response) instanceof Body.Streamed && !bodyOf(response).equals(bodyOf(changed))) {
            replaced = plus(replaced, bodyOf(response));
        }
        // A filter may turn a switch into a refusal.
        return answer instanceof Answers.Switch it && allowsPipeline(changed, handled())
                ? new Answers.Switch(changed, it.pipeline())
                : changed;
    }

    private @Nullable Answer conclude(Answer answer) {
        Request asked = handled();
        if (answer instanceof Answers.Failed(Throwable cause)) {
            return explain(cause);
        }
        boolean fits = answer instanceof Response response
                ? response.status() >= 200 && !switches(response, asked)
                : allowsPipeline(((Answers.Switch) answer).response(), asked);
        if (!fits) {
            throw new IllegalStateException(
                    "a 1xx needs Answer.interim; a 101 to a request with Upgrade, or a 2xx to a CONNECT, needs Answer.switching");
        }
        if (answer instanceof Response response) {
            responseBytes = bodyOf(response).retainedBytes();
            charge(responseBytes);
            settings.responses().note(responseBytes);
        }
        ready = answer;
        return null;
    }

    private Response explain(Throwable cause) {
        contextOf(handled()).noteFailure(cause);
        return Answers.forFailure(handled(), cause);
    }

    private void offload(Answers.Offloaded answer) {
        Callable<? extends Answer> code = answer.code();
        for (int i = steps.size() - 1; i >= 0; i--) {
            code = steps.get(i).step instanceof Answers.Around(var wrapper) ? wrapper.apply(code) : code;
        }
        Callable<? extends Answer> wrapped = code;
        // The task takes the charge over, since it may outlive the connection.
        long bytes = chargedBytes;
        charge(-bytes);
        awaited = answer;
        // Cancelling the task would lose an answer that is on its way, and with it a body that must be cancelled.
        CompletableFuture<Answer> result = host.offload(
                answer.executor(),
                () -> awaited == answer ? wrapped.call() : Response.of(503),
                bytes + settings.responses().bytes());
        result.whenComplete((_, _) -> {
            if (awaited == answer) {
                charge(bytes);
            }
        });
        await(answer, result);
    }

    private void await(Answer answer, CompletionStage<? extends Answer> future) {
        awaited = answer;
        waiting = false;
        future.whenComplete((given, thrown) -> {
            Answer result = given != null
                    ? given
                    : new Answers.Failed(
                            thrown != null ? Futures.causeOf(thrown) : new NullPointerException("the answer is null"));
            Runnable change = () -> {
                if (awaited == answer) {
                    awaited = null;
                    resolve(result);
                } else {
                    Answers.cancel(result);
                }
            };
            boolean relays = awaited == answer && mayRelay(result);
            if (!(relays ? host.runSoon(change) : host.post(change))) {
                Answers.cancel(result);
            }
        });
        waiting = true;
    }

    /** By the time of a task, the body's first bytes would have been copied out of the receive memory. */
    private boolean mayRelay(Answer result) {
        return result instanceof Response response
                && bodyOf(response) instanceof Body.Streamed(BodyPipe source)
                && host.loop().inEventLoop()
                && waiting
                && source.isRelayable();
    }

    private void expire(int depth, Duration timeout) {
        giveUp(depth);
        Answer late = new Answers.Failed(new HttpException(503, "no answer came within " + timeout));
        resolve(late);
        host.post(() -> {});
    }

    /** Cancels the answer, and forgets all but so many of the outer steps. */
    private void giveUp(int keptSteps) {
        while (steps.size() > keptSteps) {
            Timer timer = steps.removeLast().timer;
            if (timer != null) {
                timer.cancel();
            }
        }
        Answer unwanted = awaited != null ? awaited : ready;
        awaited = null;
        ready = null;

        Answers.cancel(unwanted);
    }

    /** Most exchanges never need any of the lists. */
    private static <T> List<T> plus(List<T> list, T item) {
        List<T> longer = list.isEmpty() ? new ArrayList<>(2) : list;
        longer.add(item);
        return longer;
    }

    private Request handled() {
        return Objects.requireNonNull(request);
    }

    /** The request has come to hold so much more memory. */
    public void charge(long bytes) {
        chargedBytes += bytes;
        host.charge(bytes);
    }
}
