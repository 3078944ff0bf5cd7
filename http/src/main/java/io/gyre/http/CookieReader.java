package io.gyre.http;

import io.gyre.http.internal.message.Syntax;
import io.gyre.spi.memory.BufferAccess;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a request's cookies, once. Of those with one name the first counts, which browsers make the most specific. */
final class CookieReader {
    private static final String FIELD = "cookie";

    private final Headers headers;
    private final byte[] bytes;

    // The current pair is bytes[start, end), in a line whose CRLF is at lineEnd.
    private int start;
    private int equals;
    private int end;
    private int lineEnd;

    CookieReader(Headers headers) {
        this.headers = headers;
        bytes = headers.bytes;
        lineEnd = headers.from - 2;
        end = lineEnd;
    }

    Map<String, String> all() {
        Map<String, String> found = LinkedHashMap.newLinkedHashMap(4);
        while (next()) {
            found.putIfAbsent(text(start, equals), text(equals + 1, end));
        }
        return found;
    }

    @Nullable
    String find(String name) {
        while (next()) {
            if ((name.isEmpty() || name.charAt(0) == Byte.toUnsignedInt(bytes[start]))
                    && name.equals(text(start, equals))) {
                return text(equals + 1, end);
            }
        }
        return null;
    }

    /** Moves to the next pair that has a name and an equals sign. */
    private boolean next() {
        do {
            if (end == lineEnd) {
                int line = headers.find(FIELD, lineEnd + 2);
                if (line == headers.to) {
                    return false;
                }
                end = line + FIELD.length();
                lineEnd = headers.next(line) - 2;
            }
            start = end + 1;
            while (Syntax.isBlank(bytes[start])) {
                start++;
            }
            end = endOf(';', start, lineEnd);
            equals = endOf('=', start, end);
        } while (equals == start || equals == end);
        return true;
    }

    private int endOf(char separator, int from, int to) {
        int found = BufferAccess.BUFFERS.indexOf(bytes, (byte) separator, from, to);
        return found < 0 ? to : found;
    }

    private String text(int from, int to) {
        return Syntax.trimmed(bytes, from, to);
    }
}
