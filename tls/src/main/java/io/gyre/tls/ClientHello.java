package io.gyre.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A client's first message, read without an engine. What is malformed has no extensions: an engine will judge it. */
final class ClientHello {
    private static final int SERVER_NAME = 0;
    private static final int APPLICATION_PROTOCOLS = 16;
    private static final int HEADER_BYTES = 4;

    /** The message's header, the version and the random bytes. */
    private static final int FIXED_BYTES = HEADER_BYTES + 2 + 32;

    /** Each look starts afresh, so a hello in thousands of records that trickle in would take quadratic time. */
    private static final int MAX_RECORDS = 64;

    /** No engine takes a longer one, so there is no need to wait for it. */
    private static final int MAX_BYTES = 32 * 1024;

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
            if (in.size() > at && in.getByte(at) != Records.HANDSHAKE) {
                break;
            }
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
        int announced = message.size() < HEADER_BYTES ? 0 : message.getInt(0) & 0xffffff;
        return message.size() >= HEADER_BYTES + announced || announced > MAX_BYTES;
    }

    /** The name that it asks for, in lower case. Empty if it has none, or one that is not a host's. */
    String serverName() {
        String name = read(SERVER_NAME, "", list -> {
            ByteBuffer entry = vector(list);
            return entry.get() == 0 ? ISO_8859_1.decode(vector(entry)).toString() : "";
        });
        String relative = name.endsWith(".") ? name.substring(0, name.length() - 1) : name;
        return HOST_NAME.matcher(relative).matches() ? relative.toLowerCase(Locale.ROOT) : "";
    }

    /** What it offers by ALPN. */
    List<String> protocols() {
        return read(APPLICATION_PROTOCOLS, List.of(), extension -> {
            List<String> names = new ArrayList<>();
            for (ByteBuffer list = vector(extension); list.hasRemaining(); ) {
                names.add(ISO_8859_1
                        .decode(take(list, Byte.toUnsignedInt(list.get())))
                        .toString());
            }
            return names;
        });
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
