package io.gyre.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Event;
import java.util.Objects;

/**
 * What a WebSocket carries. Immutable values. A handler reads {@link Text} and {@link Binary}, whole however they were
 * fragmented; a {@link Pong} and the peer's {@link Close} go to its {@code onEvent}, and a {@link Ping} is answered for
 * it. It may write any of them.
 */
public sealed interface Message {
    /** The most that a control frame holds. */
    int MAX_CONTROL_BYTES = 125;

    /** A text message. Any thread may call it. */
    static Text text(String text) {
        return new Text(text);
    }

    /** A binary message. Any thread may call it. */
    static Binary binary(Bytes bytes) {
        return new Binary(bytes);
    }

    /**
     * Text.
     *
     * @param text the text
     */
    record Text(String text) implements Message {
        /** Checks that it is not null. */
        public Text {
            Objects.requireNonNull(text, "text");
        }
    }

    /**
     * Bytes.
     *
     * @param bytes the bytes
     */
    record Binary(Bytes bytes) implements Message {
        /** Checks that they are not null. */
        public Binary {
            Objects.requireNonNull(bytes, "bytes");
        }
    }

    /**
     * Asks the peer for a {@link Pong}.
     *
     * @param bytes up to 125, which come back
     */
    record Ping(Bytes bytes) implements Message {
        /** One without bytes, as for a heartbeat. */
        public static final Ping EMPTY = new Ping(Bytes.EMPTY);

        /** Checks the size. */
        public Ping {
            checkControl(bytes.size());
        }
    }

    /**
     * The answer to a {@link Ping}.
     *
     * @param bytes the ping's
     */
    record Pong(Bytes bytes) implements Message, Event {
        /** Checks the size. */
        public Pong {
            checkControl(bytes.size());
        }
    }

    /**
     * The end. Writing one closes the channel with its code; {@code close()} chooses a code itself. The peer's is
     * followed by {@code onEof}.
     *
     * @param code 1000 to 1003, 1007 to 1014, or 3000 to 4999; or {@link #NO_CODE}
     * @param reason up to 123 bytes of text
     */
    record Close(int code, String reason) implements Message, Event {
        /** Stands for a frame without a code, and is never sent itself. */
        public static final int NO_CODE = 1005;

        /** Checks the values. */
        public Close {
            if (!isSendable(code) && (code != NO_CODE || !reason.isEmpty())) {
                throw new IllegalArgumentException("a WebSocket cannot be closed with the code " + code);
            }
            checkControl(Short.BYTES + reason.getBytes(UTF_8).length);
        }

        static boolean isSendable(int code) {
            return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
        }
    }

    private static void checkControl(int size) {
        if (size > MAX_CONTROL_BYTES) {
            throw new IllegalArgumentException("a control frame holds " + MAX_CONTROL_BYTES + " bytes, not " + size);
        }
    }
}
