package io.gyre.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parts of a request's target, taken from its text. */
final class Target {
    private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][a-zA-Z0-9+.-]*+");
    private static final Pattern DOT_DOT = Pattern.compile("(^|[/\\\\])\\.\\.($|[/\\\\])");

    /** A URL's scheme, its host and port, and the rest as a target of its own. */
    record Absolute(String scheme, String authority, String rest) {
        Headers hostField() {
            return Headers.NONE.with("host", authority);
        }
    }

    private Target() {}

    /** A target as it is sent: in ASCII, and without a fragment. */
    static String encode(String target) {
        int plain = 0;
        while (plain < target.length() && target.charAt(plain) > ' ' && target.charAt(plain) < 0x7f) {
            plain++;
        }
        String ascii = plain == target.length() ? target : percentEncode(target);
        int fragment = ascii.indexOf('#');
        return fragment < 0 ? ascii : ascii.substring(0, fragment);
    }

    private static String percentEncode(String target) {
        var ascii = new StringBuilder();
        for (byte b : target.getBytes(UTF_8)) {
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

    static @Nullable Absolute absolute(String target) {
        int colon = target.indexOf("://");
        String scheme = target.substring(0, Math.max(colon, 0)).toLowerCase(Locale.ROOT);
        if (!scheme.equals("http")
                && !scheme.equals("https")
                && !SCHEME.matcher(scheme).matches()) {
            return null;
        }
        int from = colon + "://".length();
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

    /** Whether a request with this method may have this target, which does not begin with a slash. */
    static boolean isOtherForm(String method, String target) {
        return switch (method) {
            case "CONNECT" -> target.matches("[\\w.~%\\[\\]:-]+:\\d{1,5}");
            case "OPTIONS" -> target.equals("*") || absolute(target) != null;
            default -> absolute(target) != null;
        };
    }

    static String path(String target) {
        Absolute absolute = target.startsWith("/") ? null : absolute(target);
        String rest = absolute == null ? target : absolute.rest;
        int query = rest.indexOf('?');
        String path = decode(checkNoFragment(query < 0 ? rest : rest.substring(0, query)), false);
        if (path.indexOf('\0') >= 0
                || (path.contains("..") && DOT_DOT.matcher(path).find())) {
            throw HttpException.bad("the path has a NUL or a .. segment");
        }
        return path;
    }

    /** The values of each name in a target's query. */
    static Map<String, List<String>> parameters(String target) {
        int query = checkNoFragment(target).indexOf('?');
        if (query < 0) {
            return Map.of();
        }
        Map<String, List<String>> parameters = new LinkedHashMap<>();
        for (String pair : target.substring(query + 1).split("&", -1)) {
            if (!pair.isEmpty()) {
                String[] parts = pair.split("=", 2);
                parameters
                        .computeIfAbsent(decode(parts[0], true), _ -> new ArrayList<>(1))
                        .add(parts.length == 1 ? "" : decode(parts[1], true));
            }
        }
        parameters.replaceAll((_, values) -> List.copyOf(values));
        return Collections.unmodifiableMap(parameters);
    }

    /** RFC 9112 has none in a target. A proxy in front may have taken the target to end there. */
    private static String checkNoFragment(String text) {
        if (text.indexOf('#') >= 0) {
            throw HttpException.bad("the target has a fragment; a # must be percent-encoded");
        }
        return text;
    }

    /** Each character of the text is one byte. */
    private static String decode(String text, boolean plusIsSpace) {
        try {
            String bytes = text.indexOf('%') < 0 && !plusIsSpace
                    ? text
                    : URLDecoder.decode(plusIsSpace ? text : text.replace("+", "%2B"), ISO_8859_1);
            return UTF_8.newDecoder().decode(ISO_8859_1.encode(bytes)).toString();
        } catch (IllegalArgumentException | CharacterCodingException e) {
            throw HttpException.bad("the target is not percent-encoded UTF-8");
        }
    }
}
