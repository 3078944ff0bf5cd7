package io.gyre.http;

import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.http.internal.message.Body;
import io.gyre.stage.ProxyHeader;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A filter that writes one line for each exchange, when that ends. A client's text is escaped, so a line stays one line of ASCII.
 * A request that its client left unanswered has the status 499. It is immutable, and any thread may use it.
 *
 * <p>Lines are passed on the loop, so their consumer must not block.
 */
public final class AccessLog implements HttpFilter {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("dd/MMM/yyyy:HH:mm:ss Z", Locale.ENGLISH)
            .withZone(ZoneOffset.UTC);
    private static final int ABANDONED = 499;

    private enum Format {
        COMMON,
        COMBINED,
        JSON
    }

    private final Format format;
    private final Consumer<String> lines;

    private AccessLog(Format format, Consumer<String> lines) {
        this.format = format;
        this.lines = Objects.requireNonNull(lines, "lines");
    }

    /** The Common Log Format, with times in UTC. */
    public static AccessLog common(Consumer<String> lines) {
        return new AccessLog(Format.COMMON, lines);
    }

    /** As {@link #common}, followed by {@code Referer} and {@code User-Agent}. */
    public static AccessLog combined(Consumer<String> lines) {
        return new AccessLog(Format.COMBINED, lines);
    }

    /** One JSON object for each line, which also has the duration and whether the response was completed. */
    public static AccessLog json(Consumer<String> lines) {
        return new AccessLog(Format.JSON, lines);
    }

    @Override
    public Answer filter(Request request, Function<Request, Answer> next) {
        // Without the body, which would otherwise stay in memory for as long as the response takes.
        Request head = withBody(request, Body.Whole.NONE);
        request.outcome().thenAccept(outcome -> lines.accept(describe(head, outcome)));
        return next.apply(request);
    }

    private String describe(Request request, Outcome outcome) {
        Instant began = Instant.now().minus(outcome.duration());
        String client = ProxyHeader.clientOf(request.connection()) instanceof InetSocketAddress address
                ? address.getAddress().getHostAddress()
                : "unix";
        int status = outcome.status() == 0 ? ABANDONED : outcome.status();
        if (format == Format.JSON) {
            return "{\"time\":\"" + began.truncatedTo(ChronoUnit.MILLIS) + "\",\"client\":" + quote(client)
                    + ",\"method\":" + quote(request.method()) + ",\"host\":" + quote(request.host()) + ",\"target\":"
                    + quote(request.target()) + ",\"version\":" + quote(request.version()) + ",\"status\":" + status
                    + ",\"bytes\":" + outcome.bodyBytes() + ",\"micros\":"
                    + outcome.duration().toNanos() / 1000 + ",\"completed\":" + outcome.completed() + ",\"referer\":"
                    + quote(request.header("referer")) + ",\"userAgent\":" + quote(request.header("user-agent")) + "}";
        }
        String common = client + " - - [" + TIME.format(began) + "] "
                + quote(request.method() + " " + request.target() + " " + request.version()) + " " + status + " "
                + (outcome.bodyBytes() == 0 ? "-" : Long.toString(outcome.bodyBytes()));
        return format == Format.COMMON
                ? common
                : common + " " + quote(request.header("referer")) + " " + quote(request.header("user-agent"));
    }

    /** Each character of the text is one byte. */
    private String quote(@Nullable String text) {
        if (text == null) {
            return format == Format.JSON ? "null" : "\"-\"";
        }
        var quoted = new StringBuilder("\"");
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                quoted.append(format == Format.JSON ? "\\u00" : "\\x")
                        .append(HexFormat.of().withUpperCase().toHexDigits((byte) c));
            } else {
                quoted.append(c);
            }
        }
        return quoted.append('"').toString();
    }
}
