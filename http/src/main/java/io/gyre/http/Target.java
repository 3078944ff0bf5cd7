package io.gyre.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The parts of a request's target, taken from its text. */
final class Target {
    private static final Pattern ABSOLUTE = Pattern.compile(
            "([a-zA-Z][a-zA-Z0-9+.-]*+)://([\\w.~%!$&'()*+,;=:\\[\\]-]++)((?:[/?].*+)?)", Pattern.DOTALL);
    private static final Pattern DOT_DOT = Pattern.compile("(^|[/\\\\])\\.\\.($|[/\\\\])");

    /** A URL's scheme, its host and port, and the rest as a target of its own. */
    record Absolute(String scheme, String authority, String rest) {}

    private Target() {}

    static @Nullable Absolute absolute(String target) {
        Matcher parts = ABSOLUTE.matcher(target);
        if (!parts.matches()) {
            return null;
        }
        String rest = parts.group(3);
        return new Absolute(
                parts.group(1).toLowerCase(Locale.ROOT), parts.group(2), rest.startsWith("/") ? rest : "/" + rest);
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
        String path = decode(query < 0 ? rest : rest.substring(0, query), false);
        if (path.indexOf('\0') >= 0
                || (path.contains("..") && DOT_DOT.matcher(path).find())) {
            throw HttpException.bad("the path has a NUL or a .. segment");
        }
        return path;
    }

    /** The values of each name in a query or a form. */
    static Map<String, List<String>> parameters(String query) {
        Map<String, List<String>> parameters = new LinkedHashMap<>();
        for (String pair : query.split("&", -1)) {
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
