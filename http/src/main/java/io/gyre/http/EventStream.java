package io.gyre.http;

import io.gyre.loop.Timer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Server-sent events for one request. Answer with {@link #response}, and send from any thread. Text stays text, whatever line
 * breaks it has.
 */
public final class EventStream implements AutoCloseable {
    /** It keeps proxies from ending a quiet stream, and finds a client that has gone. */
    private static final Duration HEARTBEAT = Duration.ofSeconds(15);

    private static final int MAX_QUEUED_BYTES = 1024 * 1024;
    private static final Pattern LINE_BREAK = Pattern.compile("\r\n|\r|\n");
    private static final Headers HEADERS = Headers.of("content-type", "text/event-stream", "cache-control", "no-cache");

    private final BodyWriter body = new BodyWriter();
    private final CompletableFuture<Outcome> outcome;

    // Guarded by this.
    private boolean closed;

    private EventStream(Request request) {
        outcome = request.outcome();
    }

    /** Begins a stream for a request that a server has received. */
    public static EventStream open(Request request) {
        var events = new EventStream(request);
        Timer timer = request.connection().loop().scheduleAtFixedRate(() -> events.write(":\n"), HEARTBEAT, HEARTBEAT);
        events.outcome.whenComplete((_, _) -> {
            timer.cancel();
            events.body.stream().cancel();
        });
        return events;
    }

    /** What the handler must answer with. */
    public Response response() {
        return Response.ok().headers(HEADERS).body(body.stream());
    }

    /**
     * Sends an event of the type {@code message}. The future completes when there is room for more, and fails if the stream has
     * ended. A client that falls a megabyte behind is cut off, and so connects again.
     */
    public CompletableFuture<@Nullable Void> send(String data) {
        return send(null, null, data);
    }

    /**
     * As {@link #send(String)}, with a type and an id, either of which may be null. A client that connects again has the last id
     * in {@code Last-Event-ID}.
     *
     * @throws IllegalArgumentException if the type or the id has a line break or a NUL
     */
    public CompletableFuture<@Nullable Void> send(@Nullable String type, @Nullable String id, String data) {
        return write(line("event", type) + line("id", id) + "data: "
                + LINE_BREAK.matcher(data).replaceAll("\ndata: ") + "\n\n");
    }

    /** Tells the client how long to wait before it connects again. */
    public CompletableFuture<@Nullable Void> retryAfter(Duration delay) {
        return write("retry: " + Math.max(0, delay.toMillis()) + "\n\n");
    }

    /** Completes when the stream has ended, as when its client has gone. */
    public CompletableFuture<Outcome> ended() {
        return outcome.copy();
    }

    /** Ends the stream after what has been sent. */
    @Override
    public synchronized void close() {
        closed = true;
        body.finish();
    }

    private synchronized CompletableFuture<@Nullable Void> write(String text) {
        if (closed) {
            return CompletableFuture.failedFuture(new IOException("the event stream is closed"));
        }
        if (body.stream().pipe.queuedBytes() > MAX_QUEUED_BYTES) {
            body.stream().cancel();
        }
        return body.write(text);
    }

    private static String line(String field, @Nullable String value) {
        if (value != null && value.chars().anyMatch(c -> c == '\n' || c == '\r' || c == 0)) {
            throw new IllegalArgumentException("an event's " + field + " cannot have a line break or a NUL");
        }
        return value == null ? "" : field + ": " + value + "\n";
    }
}
