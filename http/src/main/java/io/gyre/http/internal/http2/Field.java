package io.gyre.http.internal.http2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Syntax;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A decoded field. It is checked when it is made, so one in a table is checked once however often it is used, and it is
 * kept as a line of {@link Headers}. Immutable.
 */
public final class Field implements DynamicTable.Entry {
    /** A line has a colon, a space and CRLF beside the name and the value. */
    static final int PUNCTUATION_BYTES = 4;

    private static final int MAX_LENGTH_DIGITS = 18;

    /** What the name means to the protocol. */
    enum Kind {
        METHOD,
        SCHEME,
        AUTHORITY,
        PATH,
        PROTOCOL,
        STATUS,
        HOST,
        COOKIE,
        CONTENT_LENGTH,
        TE,
        OTHER,
        /** It belongs to HTTP/1.1's connections. */
        HOP_BY_HOP,
        ILLEGAL;

        boolean isPseudo() {
            return compareTo(STATUS) <= 0;
        }
    }

    /** The line, with padding after it. */
    final byte[] line;

    final int nameLength;
    final int valueEnd;
    final Kind kind;

    /** That of {@link Fields}, or 0. */
    final int bit;

    /** Whether its value has only what its name allows. */
    final boolean valid;

    /** The value of a method or a scheme, which every request needs as text. */
    private final @Nullable String word;

    /**
     * Takes an array in which the name and the value lie at their places in a line, and completes that.
     *
     * @param namesake a field of the same name, if one is known
     */
    Field(byte[] line, int nameLength, int valueEnd, @Nullable Field namesake) {
        this.line = line;
        this.nameLength = nameLength;
        this.valueEnd = valueEnd;
        line[nameLength] = ':';
        line[nameLength + 1] = ' ';
        line[valueEnd] = '\r';
        line[valueEnd + 1] = '\n';
        kind = namesake != null ? namesake.kind : kindOf(name());
        bit = namesake != null
                ? namesake.bit
                : kind.isPseudo() || kind == Kind.ILLEGAL ? 0 : Fields.bitOf(line, 0, nameLength);
        word = kind == Kind.METHOD || kind == Kind.SCHEME ? Syntax.text(line, valueStart(), valueEnd) : null;
        valid = checkValue();
    }

    static Field of(String name, String value) {
        byte[] text = (name + ": " + value).getBytes(ISO_8859_1);
        return new Field(Arrays.copyOf(text, text.length + 2 + Syntax.PADDING), name.length(), text.length, null);
    }

    public String name() {
        return Syntax.text(line, 0, nameLength);
    }

    public String value() {
        return word != null ? word : Syntax.text(line, valueStart(), valueEnd);
    }

    @Override
    public int size() {
        return nameLength + valueLength() + DynamicTable.ENTRY_OVERHEAD;
    }

    int valueStart() {
        return nameLength + 2;
    }

    int valueLength() {
        return valueEnd - valueStart();
    }

    int lineLength() {
        return valueEnd + 2;
    }

    boolean hasOuterBlanks() {
        return valueLength() > 0 && (Syntax.isBlank(line[valueStart()]) || Syntax.isBlank(line[valueEnd - 1]));
    }

    /** Its value as a decimal number, or -1. */
    long number() {
        long number = valueLength() > 0 && valueLength() <= MAX_LENGTH_DIGITS ? 0 : -1;
        for (int i = valueStart(); i < valueEnd && number >= 0; i++) {
            number = line[i] >= '0' && line[i] <= '9' ? 10 * number + line[i] - '0' : -1;
        }
        return number;
    }

    private boolean checkValue() {
        return switch (kind) {
            case METHOD, SCHEME, PROTOCOL -> Syntax.isToken(value());
            case PATH -> valueLength() > 0 && Syntax.runEnd(line, valueStart(), ' ' + 1) == valueEnd;
            case AUTHORITY, HOST -> Syntax.isAuthority(line, valueStart(), valueEnd);
            case STATUS -> valueLength() == 3 && number() >= 100;
            case CONTENT_LENGTH -> number() >= 0;
            case TE -> value().equalsIgnoreCase("trailers");
            case COOKIE, OTHER -> Syntax.textEnd(line, valueStart()) == valueEnd;
            case HOP_BY_HOP, ILLEGAL -> false;
        };
    }

    static Kind kindOf(String name) {
        return switch (name) {
            case ":method" -> Kind.METHOD;
            case ":scheme" -> Kind.SCHEME;
            case ":authority" -> Kind.AUTHORITY;
            case ":path" -> Kind.PATH;
            case ":protocol" -> Kind.PROTOCOL;
            case ":status" -> Kind.STATUS;
            case "host" -> Kind.HOST;
            case "cookie" -> Kind.COOKIE;
            case "content-length" -> Kind.CONTENT_LENGTH;
            case "te" -> Kind.TE;
            case "connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade" -> Kind.HOP_BY_HOP;
            default -> Syntax.isToken(name) && name.equals(name.toLowerCase(Locale.ROOT)) ? Kind.OTHER : Kind.ILLEGAL;
        };
    }
}
