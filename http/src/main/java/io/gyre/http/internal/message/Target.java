package io.gyre.http.internal.message;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import java.net.IDN;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parts of a request's target, taken from its text. */
public final class Target {
    private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][a-zA-Z0-9+.-]*+");
    private static final Pattern ENCODED_DOT_DOT =
            Pattern.compile("(?i)([/\\\\]|%2f|%5c)(\\.|%2e){2}($|[/\\\\;]|%2f|%5c|%00)");
    private static final Pattern HOST = Pattern.compile("^(" + SCHEME + "://)([^/?#:@]*+)");

    /** A URL's scheme, its host and port, and the rest as a target of its own. */
    public record Absolute(String scheme, String authority, String rest) {
        public Headers hostField() {
            return Headers.NONE.with("host", authority);
        }
    }

    private Target() {}

    /** A target as it is sent: in ASCII, and without a fragment. */
    public static String encode(String target) {
        int plain = 0;
        while (plain < target.length() && target.charAt(plain) > ' ' && target.charAt(plain) < 0x7f) {
            plain++;
        }
        String ascii = plain == target.length()
                ? target
                : percentEncode(withAsciiHost(target).getBytes(UTF_8));
        int fragment = ascii.indexOf('#');
        return fragment < 0 ? ascii : ascii.substring(0, fragment);
    }

    /** A received target as text. */
    public static String text(byte[] bytes, int from, int to) {
        for (int at = from; at < to; at++) {
            if (bytes[at] < 0) {
                return percentEncode(Arrays.copyOfRange(bytes, from, to));
            }
        }
        return Syntax.text(bytes, from, to);
    }

    private static String withAsciiHost(String target) {
        return HOST.matcher(target).replaceFirst(url -> {
            String host = IDN.toASCII(url.group(2), IDN.ALLOW_UNASSIGNED);
            // Some characters are normalised to a slash or an @, which would name another host.
            if (!host.matches("[\\w.~%-]*")) {
                throw new IllegalArgumentException("the target's host is not a name");
            }
            return url.group(1) + host;
        });
    }

    private static String percentEncode(byte[] target) {
        var ascii = new StringBuilder();
        for (byte b : target) {
            if (b >= 0 && (b <= ' ' || b == 0x7f)) {
                throw new IllegalArgumentException(
                        "a target cannot have a space or a control character; percent-encode it");
            }
            var _ = b < 0
                    ? ascii.append('%').append(HexFormat.of().withUpperCase().toHexDigits(b))
                    : ascii.append((char) b);
        }
        return ascii.toString();
    }

    public static @Nullable Absolute absolute(String target) {
        String scheme =
                target.startsWith("http://") ? "http" : target.startsWith("https://") ? "https" : otherScheme(target);
        if (scheme == null) {
            return null;
        }
        int from = scheme.length() + "://".length();
        int to = from;
        while (to < target.length() && Syntax.isInAuthority(target.charAt(to))) {
            to++;
        }
        String rest = target.substring(to);
        if (to == from || !(rest.isEmpty() || rest.startsWith("/") || rest.startsWith("?"))) {
            return null;
        }
        return new Absolute(scheme, target.substring(from, to), rest.startsWith("/") ? rest : "/" + rest);
    }

    private static @Nullable String otherScheme(String target) {
        String scheme = target.substring(0, Math.max(target.indexOf("://"), 0));
        return SCHEME.matcher(scheme).matches() ? scheme.toLowerCase(Locale.ROOT) : null;
    }

    /** The URL that a {@code Location} names (RFC 3986, 5.2). {@code URI} would refuse the spaces and brackets that servers leave in. */
    public static String resolve(Absolute base, String location) {
        String reference = encode(percentEncode(location.replace(" ", "%20").getBytes(ISO_8859_1)));
        if (reference.startsWith("//")) {
            return base.scheme + ":" + reference;
        }
        if (reference.matches(SCHEME + ":.*")) {
            return reference;
        }
        String basePath = rawPath(base.rest);
        String rest = reference.isEmpty()
                ? base.rest
                : reference.startsWith("/")
                        ? reference
                        : reference.startsWith("?")
                                ? basePath + reference
                                : basePath.substring(0, basePath.lastIndexOf('/') + 1) + reference;
        String path = rawPath(rest);
        List<String> kept = new ArrayList<>();
        for (String segment : path.substring(1).split("/", -1)) {
            if (segment.equals("..") && !kept.isEmpty()) {
                kept.removeLast();
            } else if (!segment.matches("\\.\\.?")) {
                kept.add(segment);
            }
        }
        if (path.matches(".*/\\.\\.?")) {
            kept.add("");
        }
        return base.scheme + "://" + base.authority + "/" + String.join("/", kept) + rest.substring(path.length());
    }

    /** Whether a request with this method may have this target, which does not begin with a slash. */
    public static boolean isOtherForm(String method, String target) {
        return switch (method) {
            case "CONNECT" -> target.matches("[\\w.~%\\[\\]:-]+:\\d{1,5}");
            case "OPTIONS" -> target.equals("*") || absolute(target) != null;
            default -> absolute(target) != null;
        };
    }

    public static String rawPath(String target) {
        Absolute absolute = target.startsWith("/") ? null : absolute(target);
        String rest = absolute == null ? target : absolute.rest;
        int query = rest.indexOf('?');
        return query < 0 ? rest : rest.substring(0, query);
    }

    public static @Nullable String rawQuery(String target) {
        int query = target.indexOf('?');
        return query < 0 ? null : target.substring(query + 1);
    }

    public static List<String> segments(String target) {
        String raw = checkNoFragment(rawPath(target));
        List<String> segments = Stream.of(
                        raw.substring(raw.startsWith("/") ? 1 : 0).split("/", -1))
                .map(segment -> decode(segment, 0, segment.length(), false))
                .toList();
        if (segments.stream().anyMatch(segment -> segment.indexOf('\0') >= 0 || segment.equals(".."))) {
            throw Syntax.bad("the path has a NUL or a .. segment");
        }
        return segments;
    }

    /** Throws if a raw path has a {@code ..} segment, however that and its slashes are encoded. */
    public static void checkNoDotDot(String rawPath) {
        if (ENCODED_DOT_DOT.matcher(rawPath).find()) {
            throw Syntax.bad("the path has a .. segment");
        }
    }

    public static String path(String target) {
        var path = new StringBuilder(rawPath(target).startsWith("/") ? "/" : "");
        boolean inFolder = true;
        for (String segment : segments(target)) {
            if (segment.indexOf('/') >= 0 || segment.indexOf('\\') >= 0) {
                throw Syntax.bad("the path has a backslash or an encoded slash");
            }
            path.append(inFolder ? "" : "/");
            inFolder = segment.isEmpty() || segment.equals(".");
            path.append(inFolder ? "" : segment);
        }
        return path.toString();
    }

    /** The values of each name in a target's query. One that cannot be decoded is left out, unless it is of the wanted name. */
    public static Map<String, List<String>> parameters(String target, @Nullable String wanted) {
        int query = checkNoFragment(target).indexOf('?');
        return query < 0 ? Map.of() : pairs(target.substring(query + 1), wanted);
    }

    /** The pairs of a query or a form, whose characters are its bytes. One that is undecodable is left out, unless it is {@code wanted}. */
    public static Map<String, List<String>> pairs(String text, @Nullable String wanted) {
        Map<String, List<String>> parameters = new LinkedHashMap<>();
        boolean repeats = false;
        for (int from = 0, to; from < text.length(); from = to + 1) {
            to = endOf(text, '&', from, text.length());
            int equals = endOf(text, '=', from, to);
            String name = null;
            try {
                if (from < to) {
                    name = decode(text, from, equals, true);
                    String value = decode(text, Math.min(equals + 1, to), to, true);
                    repeats |= parameters
                                    .merge(name, List.of(value), Target::joined)
                                    .size()
                            > 1;
                }
            } catch (HttpException undecodable) {
                if (name != null && name.equals(wanted)) {
                    throw undecodable;
                }
            }
        }
        if (repeats) {
            parameters.replaceAll((_, values) -> List.copyOf(values));
        }
        return Collections.unmodifiableMap(parameters);
    }

    /** The index of a separator in a range, or else the range's end. */
    public static int endOf(String text, char separator, int from, int to) {
        int found = text.indexOf(separator, from, to);
        return found < 0 ? to : found;
    }

    private static List<String> joined(List<String> earlier, List<String> more) {
        List<String> all = earlier.size() == 1 ? new ArrayList<>(earlier) : earlier;
        all.addAll(more);
        return all;
    }

    /** RFC 9112 has none in a target. A proxy in front may have taken the target to end there. */
    public static String checkNoFragment(String text) {
        if (text.indexOf('#') >= 0) {
            throw Syntax.bad("the target has a fragment; a # must be percent-encoded");
        }
        return text;
    }

    /** Each character of the text is one byte. */
    private static String decode(String text, int from, int to, boolean plusIsSpace) {
        byte[] bytes = new byte[to - from];
        int size = 0;
        int allBits = 0;
        try {
            for (int at = from; at < to; at++) {
                int next = text.charAt(at);
                if (next == '%') {
                    at += 2;
                    next = HexFormat.fromHexDigits(text, at - 1, Objects.checkIndex(at, to) + 1);
                } else if (next == '+' && plusIsSpace) {
                    next = ' ';
                }
                allBits |= next;
                bytes[size++] = (byte) (next > 0xff ? '?' : next);
            }
            return allBits < 0x80
                    ? new String(bytes, 0, size, ISO_8859_1)
                    : UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes, 0, size)).toString();
        } catch (IllegalArgumentException | IndexOutOfBoundsException | CharacterCodingException e) {
            throw Syntax.bad("the target is not percent-encoded UTF-8");
        }
    }
}
