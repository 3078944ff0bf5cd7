package io.gyre.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Event;
import io.gyre.channel.Stage;
import io.gyre.spi.loop.Checks;
import java.lang.System.Logger.Level;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Stages that log what passes through a pipeline, with bytes as a hex dump. Control characters in text are escaped, so
 * a peer cannot forge log lines; secrets are logged like anything else. An immutable value, whose methods any thread
 * may call.
 *
 * @param logger where to log
 * @param level at what level; if that is off, the stages format nothing
 * @param maxShownBytes how much of each read, write or message is shown
 */
public record Logging(System.Logger logger, Level level, int maxShownBytes) {
    private static final int ROW_BYTES = 16;
    private static final HexFormat HEX = HexFormat.ofDelimiter(" ");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}\\\\]");

    /** Checks the values. */
    public Logging {
        Objects.requireNonNull(logger, "logger");
        Objects.requireNonNull(level, "level");
        Checks.atLeast("maxShownBytes", maxShownBytes, 0);
    }

    /** Logs up to 1 KiB of each at the given level, to the logger {@code io.gyre.wire}. */
    public static Logging at(Level level) {
        return new Logging(System.getLogger("io.gyre.wire"), level, 1024);
    }

    /** A new stage for the bytes below a codec. It stays through upgrades. */
    public ByteStage bytes() {
        return new ByteStage() {
            // An upgrade has the EOF delivered again, for the new chain.
            private boolean ended;

            @Override
            public void onOpen(Channel<Payload> channel) throws Exception {
                log(channel, "opens", null);
                super.onOpen(channel);
            }

            @Override
            protected void decode(Buffer in, Buffer out) {
                if (!in.isEmpty()) {
                    log(this, "reads", in);
                    out.write(in);
                }
            }

            @Override
            protected void encode(Buffer in, Buffer out) {
                log(this, "writes", in);
                out.write(in);
            }

            @Override
            protected void decodeLast(Buffer in) {
                if (!ended) {
                    ended = true;
                    log(this, "reads EOF", null);
                }
            }

            @Override
            public void onClose(Channel<Payload> channel, CloseReason reason) {
                log(channel, "is closed", reason);
            }
        };
    }

    /** A new stage for the messages and events above a codec. Without one, it would show unread input again. */
    public <I, O> Stage<I, O, I, O> messages() {
        return new PassThrough<>() {
            @Override
            public void onOpen(Channel<O> channel) throws Exception {
                log(channel, "opens", null);
                super.onOpen(channel);
            }

            @Override
            public void onRead(Channel<O> channel, I message) throws Exception {
                log(channel, "reads", message);
                super.onRead(channel, message);
            }

            @Override
            protected void onWrite(Channel<O> channel, O message) throws Exception {
                log(channel, "writes", message);
                super.onWrite(channel, message);
            }

            @Override
            public void onEvent(Channel<O> channel, Event event) throws Exception {
                log(channel, "has the event", event);
                super.onEvent(channel, event);
            }

            @Override
            public void onEof(Channel<O> channel) throws Exception {
                log(channel, "reads EOF", null);
                super.onEof(channel);
            }

            @Override
            public void onError(Channel<O> channel, Exception cause) throws Exception {
                log(channel, "has the error", cause);
                super.onError(channel, cause);
            }

            @Override
            public void onClose(Channel<O> channel, CloseReason reason) {
                log(channel, "is closed", reason);
            }
        };
    }

    private void log(Channel<?> channel, String what, @Nullable Object detail) {
        if (logger.isLoggable(level)) {
            logger.log(level, channel.connection() + " " + what + show(detail));
        }
    }

    private String show(@Nullable Object detail) {
        return switch (detail) {
            case null -> "";
            case Bytes bytes ->
                dump(
                        bytes.size(),
                        bytes.slice(0, Math.min(bytes.size(), maxShownBytes)).text(ISO_8859_1));
            case Buffer buffer ->
                dump(buffer.size(), buffer.getString(0, Math.min(buffer.size(), maxShownBytes), ISO_8859_1));
            default -> {
                String text = detail.toString();
                yield ": "
                        + UNPRINTABLE
                                .matcher(text.substring(0, Math.min(text.length(), maxShownBytes)))
                                .replaceAll(found ->
                                        "\\\\u%04x".formatted(found.group().codePointAt(0)))
                        + (text.length() > maxShownBytes ? "..." : "");
            }
        };
    }

    /** Each character of {@code shown} is one byte. */
    private static String dump(int size, String shown) {
        var dump = new StringBuilder(" " + size + " bytes");
        for (int at = 0; at < shown.length(); at += ROW_BYTES) {
            String row = shown.substring(at, Math.min(at + ROW_BYTES, shown.length()));
            dump.append("%n  %06x  %-47s  |%s|"
                    .formatted(at, HEX.formatHex(row.getBytes(ISO_8859_1)), row.replaceAll("[^ -~]", ".")));
        }
        return shown.length() < size ? dump + "%n  and %d more".formatted(size - shown.length()) : dump.toString();
    }
}
