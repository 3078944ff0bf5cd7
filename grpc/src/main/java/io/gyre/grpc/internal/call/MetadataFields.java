package io.gyre.grpc.internal.call;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.grpc.InternalMetadata;
import io.grpc.Metadata;
import io.grpc.Status;
import io.gyre.http.Headers;
import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.Base64;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Translates between gRPC's metadata and HTTP's fields. */
public final class MetadataFields {
    public static final String ENCODING = "grpc-encoding";
    public static final String ACCEPT_ENCODING = "grpc-accept-encoding";
    public static final String TIMEOUT = "grpc-timeout";
    public static final Metadata.Key<String> ENCODING_KEY = Metadata.Key.of(ENCODING, Metadata.ASCII_STRING_MARSHALLER);
    public static final Metadata.Key<String> TIMEOUT_KEY = Metadata.Key.of(TIMEOUT, Metadata.ASCII_STRING_MARSHALLER);

    public static final Headers CONTENT_TYPE = Headers.of("content-type", "application/grpc");

    private static final System.Logger LOGGER = System.getLogger("io.gyre");
    private static final byte[] BINARY_SUFFIX = "-bin".getBytes(US_ASCII);
    private static final Pattern TIMEOUT_VALUE = Pattern.compile("\\d{1,8}[HMSmun]");

    private MetadataFields() {}

    public static boolean isGrpc(@Nullable String contentType) {
        String type = "application/grpc";
        return contentType != null
                && contentType.regionMatches(true, 0, type, 0, type.length())
                && (contentType.length() == type.length() || "+;".indexOf(contentType.charAt(type.length())) >= 0);
    }

    static boolean isBinary(byte[] name) {
        int from = name.length - BINARY_SUFFIX.length;
        return from >= 0 && Arrays.equals(name, from, name.length, BINARY_SUFFIX, 0, BINARY_SUFFIX.length);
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

    /** Throws {@link StatusRuntimeException} if it is not a number and a unit. */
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
