package io.gyre.http;

import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.MessageAccess;
import io.gyre.http.internal.message.Syntax;
import io.gyre.http.internal.message.Token;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Header fields, in order. An immutable value, which any thread may use. Names are compared without case. A value's
 * characters are its bytes, as in ISO 8859-1, so whatever is received can be sent on unchanged.
 */
public final class Headers {
    static {
        MessageAccess.OFFERED.set(new Access());
    }

    /** No fields. */
    public static final Headers NONE = new Headers(new byte[Syntax.PADDING], 0, 0, 0);

    /** So many can be compared with each field in turn. */
    private static final int FEW_NAMES = 8;

    private static final List<String> HOP_BY_HOP = List.of(
            "connection",
            "keep-alive",
            "proxy-connection",
            "proxy-authenticate",
            "proxy-authorization",
            "te",
            "transfer-encoding",
            "upgrade",
            "expect");

    // The fields lie in the array as on the wire, each line checked and ending with CRLF. The array is padded.
    final byte[] bytes;
    final int from;
    final int to;
    final int known;

    Headers(byte[] bytes, int from, int to, int known) {
        this.bytes = bytes;
        this.from = from;
        this.to = to;
        this.known = known;
    }

    /** Fields from names and values in turn. */
    public static Headers of(String... namesAndValues) {
        if (namesAndValues.length % 2 != 0) {
            throw new IllegalArgumentException("the last name has no value");
        }
        Headers headers = NONE;
        for (int i = 0; i < namesAndValues.length; i += 2) {
            headers = headers.with(namesAndValues[i], namesAndValues[i + 1]);
        }
        return headers;
    }

    /** The first value of a name, or null. */
    public @Nullable String get(String name) {
        int line = find(name, from);
        return line == to ? null : value(line + name.length());
    }

    /** The values of a name, one for each line. */
    public List<String> all(String name) {
        List<String> values = new ArrayList<>(1);
        for (int line = find(name, from); line < to; line = find(name, next(line))) {
            values.add(value(line + name.length()));
        }
        return Collections.unmodifiableList(values);
    }

    /** The items of a field that is a comma-separated list without quoted commas, such as {@code Connection}. */
    public List<String> items(String name) {
        List<String> items = new ArrayList<>(2);
        for (int line = find(name, from); line < to; line = find(name, next(line))) {
            for (String item : value(line + name.length()).split(",", -1)) {
                if (!item.isBlank()) {
                    items.add(item.strip());
                }
            }
        }
        return Collections.unmodifiableList(items);
    }

    /** Whether there is a field of this name. */
    public boolean contains(String name) {
        return find(name, from) < to;
    }

    /** Whether one of a name's {@link #items} is the given one, ignoring case. */
    public boolean contains(String name, String item) {
        return items(name).stream().anyMatch(item::equalsIgnoreCase);
    }

    /** Whether there are no fields. */
    public boolean isEmpty() {
        return from == to;
    }

    /** Passes each field's name, as it was written, and its value. */
    public void forEach(BiConsumer<String, String> action) {
        for (int line = from; line < to; line = next(line)) {
            int colon = Syntax.tokenEnd(bytes, line);
            action.accept(Syntax.text(bytes, line, colon), value(colon));
        }
    }

    /**
     * These fields and one more.
     *
     * @throws IllegalArgumentException if the name is not a token, or the value has a control character or one above
     *     255
     */
    public Headers with(String name, String value) {
        int start = to - from;
        int colon = start + name.length();
        int end = colon + 2 + value.length();
        byte[] longer = new byte[end + 2 + Syntax.PADDING];
        if (start > 0) {
            System.arraycopy(bytes, from, longer, 0, start);
        }
        boolean good = !name.isEmpty();
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            good &= Syntax.isToken(c);
            longer[start + i] = (byte) c;
        }
        for (int i = 0; i < value.length(); i++) {
            char c = value.charAt(i);
            good &= Syntax.isText(c);
            longer[colon + 2 + i] = (byte) c;
        }
        if (!good) {
            throw refusal(name);
        }
        longer[colon] = ':';
        longer[colon + 1] = ' ';
        longer[end] = '\r';
        longer[end + 1] = '\n';
        return new Headers(longer, 0, end + 2, known | Fields.bitOf(longer, start, name.length()));
    }

    /** These fields without those of a name. */
    public Headers without(String name) {
        int dropped = find(name, from);
        if (dropped == to) {
            return this;
        }
        byte[] shorter = new byte[to - from + Syntax.PADDING];
        int size = 0;
        for (int kept = from; kept < to; dropped = find(name, kept)) {
            System.arraycopy(bytes, kept, shorter, size, dropped - kept);
            size += dropped - kept;
            kept = dropped == to ? to : next(dropped);
        }
        return new Headers(shorter, 0, size, known & ~Fields.bitOf(bytes, find(name, from), name.length()));
    }

    /** These fields without those that concern only one connection: what a proxy passes on. */
    public Headers endToEnd() {
        List<String> named = Fields.has(this, Fields.CONNECTION) ? items("connection") : List.of();
        if (named.size() <= FEW_NAMES) {
            return Fields.matching(
                    this, (at, length) -> !isAmong(HOP_BY_HOP, at, length) && !isAmong(named, at, length));
        }
        var many = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        many.addAll(named);
        return Fields.matching(
                this,
                (at, length) ->
                        !isAmong(HOP_BY_HOP, at, length) && !many.contains(Syntax.text(bytes, at, at + length)));
    }

    private boolean isAmong(List<String> names, int at, int length) {
        for (int i = 0; i < names.size(); i++) {
            if (names.get(i).length() == length && Syntax.equalsIgnoreCase(bytes, at, names.get(i))) {
                return true;
            }
        }
        return false;
    }

    /** Equal if they are written alike. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Headers headers
                && Arrays.equals(bytes, from, to, headers.bytes, headers.from, headers.to);
    }

    @Override
    public int hashCode() {
        return ByteBuffer.wrap(bytes, from, to - from).hashCode();
    }

    /** Only the names, since values hold secrets. */
    @Override
    public String toString() {
        var names = new StringJoiner(", ", "Headers[", "]");
        forEach((name, _) -> names.add(name));
        return names.toString();
    }

    /** Where the first line of a name begins, from a line's start on; or the end. */
    int find(String name, int start) {
        int line = start;
        while (line < to && !isNamed(line, name)) {
            line = next(line);
        }
        return line;
    }

    private boolean isNamed(int line, String name) {
        int colon = line + name.length();
        return colon < to
                && bytes[colon] == ':'
                && Syntax.equalsIgnoreCase(bytes, line, name)
                && Syntax.tokenEnd(bytes, line) == colon;
    }

    int next(int line) {
        return Syntax.textEnd(bytes, line) + 2;
    }

    private String value(int colon) {
        return Syntax.trimmed(bytes, colon + 1, next(colon) - 2);
    }

    /** The text itself is left out, since it may be a user's. */
    private static IllegalArgumentException refusal(String name) {
        return new IllegalArgumentException(
                Syntax.isToken(name)
                        ? "the value of " + name + " has a control character, or one that is not in ISO 8859-1"
                        : "a header's name must be " + Token.RULE);
    }
}
