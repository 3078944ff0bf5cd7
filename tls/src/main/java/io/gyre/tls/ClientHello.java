package io.gyre.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A client's first message, read without an engine. What is malformed has no extensions: an engine will judge it. */
final class ClientHello {
    private static final int SERVER_NAME = 0;
    private static final int HEADER_BYTES = 4;

    /** The message's header, the version and the random bytes. */
    private static final int FIXED_BYTES = HEADER_BYTES + 2 + 32;

    /** Each look starts afresh, so a hello in thousands of records that trickle in would take quadratic time. */
    private static final int MAX_RECORDS = 64;

    private static final Pattern HOST_NAME = Pattern.compile("[\\w.-]{1,255}");

    private final ByteBuffer message;

    private ClientHello(ByteBuffer message) {
        this.message = message;
    }

    /** Looks at the front of the input, which may spread the message over several records. Null if it needs more. */
    static @Nullable ClientHello peek(Buffer in) {
        var message = new Buffer();
        for (int at = 0, records = 0; records < MAX_RECORDS && !isWhole(message); records++) {
            int body = at + Records.HEADER_BYTES;
            if (in.size() < body || in.size() < body + Records.bodyBytes(in, at)) {
                return null;
            }
            byte[] fragment = new byte[Records.bodyBytes(in, at)];
            in.get(body, fragment, 0, fragment.length);
            message.write(fragment);
            at = body + fragment.length;
        }
        return new ClientHello(message.readBytes(message.size()).asByteBuffer());
    }

    private static boolean isWhole(Buffer message) {
        return message.size() >= HEADER_BYTES && message.size() >= HEADER_BYTES + (message.getInt(0) & 0xffffff);
    }

    /** The name that it asks for, in lower case. Empty if it has none, or one that is not a host's. */
    String serverName() {
        String name = read(SERVER_NAME, "", list -> {
            ByteBuffer entry = vector(list);
            return entry.get() == 0 ? ISO_8859_1.decode(vector(entry)).toString() : "";
        });
        return HOST_NAME.matcher(name).matches() ? name.toLowerCase(Locale.ROOT) : "";
    }

    /** What a reader makes of an extension; or {@code otherwise}, if that is missing or cut short. */
    <T> T read(int type, T otherwise, Function<ByteBuffer, T> reader) {
        try {
            ByteBuffer hello = message.duplicate().position(FIXED_BYTES);
            take(hello, Byte.toUnsignedInt(hello.get()));
            vector(hello);
            take(hello, Byte.toUnsignedInt(hello.get()));
            for (ByteBuffer extensions = vector(hello); extensions.hasRemaining(); ) {
                boolean wanted = extensions.getChar() == type;
                ByteBuffer extension = vector(extensions);
                if (wanted) {
                    return reader.apply(extension);
                }
            }
            return otherwise;
        } catch (IndexOutOfBoundsException | IllegalArgumentException | BufferUnderflowException malformed) {
            return otherwise;
        }
    }

    /** Consumes a length of two bytes, and that many more. */
    static ByteBuffer vector(ByteBuffer from) {
        return take(from, from.getChar());
    }

    private static ByteBuffer take(ByteBuffer from, int count) {
        ByteBuffer part = from.slice(from.position(), count);
        from.position(from.position() + count);
        return part;
    }
}
