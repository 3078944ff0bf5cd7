package io.gyre.grpc.internal.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.grpc.InternalMetadata;
import io.grpc.Metadata;
import io.grpc.Status;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.Syntax;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Translates between gRPC's metadata and HTTP's fields. */
public final class MetadataFields {
    public static final String ENCODING = "grpc-encoding";
    public static final String ACCEPT_ENCODING = "grpc-accept-encoding";
    public static final String TIMEOUT = "grpc-timeout";
    public static final Headers CONTENT_TYPE = Headers.of("content-type", "application/grpc");

    private static final System.Logger LOGGER = System.getLogger("io.gyre");
    private static final String BINARY_SUFFIX = "-bin";
    private static final Pattern TIMEOUT_VALUE = Pattern.compile("\\d{1,8}[HMSmun]");

    private MetadataFields() {}

    public static boolean isGrpc(@Nullable String contentType) {
        String type = "application/grpc";
        return contentType != null
                && contentType.regionMatches(true, 0, type, 0, type.length())
                && (contentType.length() == type.length() || "+;".indexOf(contentType.charAt(type.length())) >= 0);
    }

    /**
     * All of HTTP/2's fields, whose names are in lower case, but {@code host} and {@code te}.
     *
     * @throws StatusRuntimeException if a binary value is not Base64
     */
    public static Metadata toMetadata(Headers headers) {
        byte[] lines = Messages.PARTS.arrayOf(headers);
        List<byte[]> parts = new ArrayList<>();
        for (int line = Messages.PARTS.startOf(headers), end; line < Messages.PARTS.endOf(headers); line = end + 2) {
            int colon = Syntax.tokenEnd(lines, line);
            end = Syntax.textEnd(lines, colon);
            if (isNamed("host", lines, line, colon) || isNamed("te", lines, line, colon)) {
                continue;
            }
            byte[] name = Arrays.copyOfRange(lines, line, colon);
            if (!isBinary(name)) {
                parts.add(name);
                parts.add(Arrays.copyOfRange(lines, colon + 2, end));
                continue;
            }
            for (String value : Syntax.text(lines, colon + 2, end).split(",", -1)) {
                parts.add(name);
                parts.add(decode(value.trim(), name));
            }
        }
        return InternalMetadata.newMetadata(parts.toArray(new byte[parts.size()][]));
    }

    private static boolean isNamed(String name, byte[] lines, int from, int to) {
        return to - from == name.length() && Syntax.equalsIgnoreCase(lines, from, name);
    }

    private static boolean isBinary(byte[] name) {
        return name.length >= BINARY_SUFFIX.length()
                && isNamed(BINARY_SUFFIX, name, name.length - BINARY_SUFFIX.length(), name.length);
    }

    private static byte[] decode(String base64, byte[] name) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            throw Status.INTERNAL
                    .withDescription("the value of " + new String(name, US_ASCII) + " is not Base64")
                    .asRuntimeException();
        }
    }

    /** The given fields, and then the metadata that has none of the reserved names. A value that is not printable is dropped. */
    public static Headers toHeaders(Headers first, Metadata metadata, Set<String> reserved) {
        if (InternalMetadata.headerCount(metadata) == 0) {
            return first;
        }
        Headers headers = first;
        byte[][] parts = InternalMetadata.serialize(metadata);
        for (int i = 0; i < parts.length; i += 2) {
            String name = new String(parts[i], ISO_8859_1);
            String value = isBinary(parts[i])
                    ? Base64.getEncoder().withoutPadding().encodeToString(parts[i + 1])
                    : new String(parts[i + 1], ISO_8859_1);
            if (!isPrintable(value)) {
                LOGGER.log(Level.WARNING, "Dropping the metadata " + name + ", whose value is not printable ASCII");
            } else if (!reserved.contains(name)) {
                headers = headers.with(name, value);
            }
        }
        return headers;
    }

    private static boolean isPrintable(String value) {
        for (int i = 0; i < value.length(); i++) {
            if (value.charAt(i) < ' ' || value.charAt(i) > '~') {
                return false;
            }
        }
        return true;
    }

    /** @throws StatusRuntimeException if it is not a number and a unit */
    public static long parseTimeoutNanos(String text) {
        if (!TIMEOUT_VALUE.matcher(text).matches()) {
            throw Status.INTERNAL
                    .withDescription(TIMEOUT + " is not up to eight digits and a unit")
                    .asRuntimeException();
        }
        TimeUnit unit = switch (text.charAt(text.length() - 1)) {
            case 'H' -> TimeUnit.HOURS;
            case 'M' -> TimeUnit.MINUTES;
            case 'S' -> TimeUnit.SECONDS;
            case 'm' -> TimeUnit.MILLISECONDS;
            case 'u' -> TimeUnit.MICROSECONDS;
            default -> TimeUnit.NANOSECONDS;
        };
        return unit.toNanos(Long.parseLong(text, 0, text.length() - 1, 10));
    }
}
