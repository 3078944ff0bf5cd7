package io.gyre.http;

import io.gyre.http.internal.message.Token;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A cookie to set (RFC 6265). By default it is for the whole site, hidden from scripts, {@code SameSite=Lax}, and lasts for the
 * browser's session. An immutable value.
 */
public final class Cookie {
    private static final Pattern VALUE = Pattern.compile("[!#-+\\--:<-\\[\\]-~]*");
    private static final Pattern ATTRIBUTE = Pattern.compile("[!-:<-~]+");

    /** Browsers drop a longer one. */
    private static final int MAX_BYTES = 4096;

    /** When a browser sends it with a request that another site causes. */
    public enum SameSite {
        /** Never. */
        STRICT,
        /** When the user follows a link. */
        LAX,
        /** Always. The cookie is then {@linkplain #secure secure}, as browsers demand. */
        NONE
    }

    private final String name;
    private final String value;
    private final Map<String, String> attributes;

    private Cookie(String name, String value, Map<String, String> attributes) {
        this.name = name;
        this.value = value;
        this.attributes = attributes;
    }

    /**
     * A cookie with the defaults.
     *
     * @throws IllegalArgumentException if the name is not a token, or the value has what a cookie cannot hold; encode it then
     */
    public static Cookie of(String name, String value) {
        if (!name.matches(Token.PATTERN)) {
            throw new IllegalArgumentException("a cookie's name must be " + Token.RULE);
        }
        if (!VALUE.matcher(value).matches() || name.length() + value.length() > MAX_BYTES) {
            throw new IllegalArgumentException(
                    "the cookie " + name + " must have at most " + MAX_BYTES
                            + " characters of ASCII, and no space, quote, comma, semicolon or backslash; use Base64 or percent-encoding");
        }
        Cookie plain =
                new Cookie(name, value, Map.of()).path("/").httpOnly(true).sameSite(SameSite.LAX);
        return name.startsWith("__Secure-") || name.startsWith("__Host-") ? plain.secure() : plain;
    }

    /** This cookie for the paths that begin so. */
    public Cookie path(String path) {
        return with("Path", path);
    }

    /** This cookie for a domain and those under it. By default it is for the host that set it alone. */
    public Cookie domain(String domain) {
        return with("Domain", domain);
    }

    /** This cookie, kept for so long. Zero deletes it. */
    public Cookie maxAge(Duration age) {
        return with("Max-Age", Long.toString(age.isPositive() ? Math.max(1, age.toSeconds()) : 0));
    }

    /** This cookie, sent only over TLS. */
    public Cookie secure() {
        return withFlag("Secure", true);
    }

    /** This cookie, hidden from scripts or not. */
    public Cookie httpOnly(boolean hidden) {
        return withFlag("HttpOnly", hidden);
    }

    /** This cookie with another rule for other sites. */
    public Cookie sameSite(SameSite rule) {
        return switch (rule) {
            case STRICT -> with("SameSite", "Strict");
            case LAX -> with("SameSite", "Lax");
            case NONE -> with("SameSite", "None").secure();
        };
    }

    /** Only the name, since the value may be a secret. */
    @Override
    public String toString() {
        return "Cookie[" + name + "]";
    }

    String field() {
        return name + "=" + value
                + attributes.entrySet().stream()
                        .map(it -> "; " + it.getKey() + (it.getValue().isEmpty() ? "" : "=" + it.getValue()))
                        .collect(Collectors.joining());
    }

    private Cookie with(String attribute, String text) {
        if (!ATTRIBUTE.matcher(text).matches()) {
            throw new IllegalArgumentException(
                    "a cookie's " + attribute + " must be ASCII, without a space or a semicolon");
        }
        var changed = new LinkedHashMap<>(attributes);
        changed.put(attribute, text);
        return new Cookie(name, value, changed);
    }

    private Cookie withFlag(String attribute, boolean on) {
        var changed = new LinkedHashMap<>(attributes);
        changed.compute(attribute, (_, _) -> on ? "" : null);
        return new Cookie(name, value, changed);
    }
}
