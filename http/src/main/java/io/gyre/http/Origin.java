package io.gyre.http;

import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a client's request goes, and the {@code Host} that says so. */
record Origin(boolean secure, String host, int port, Headers hostField) {
    private static final Pattern AUTHORITY = Pattern.compile("(\\[[^\\]]+]|[^:\\[\\]]+)(?::(\\d{0,5}))?");

    static Target.Absolute urlOf(Request request) {
        Target.Absolute url = Target.absolute(request.target());
        if (url == null) {
            throw new IllegalArgumentException("a client needs a URL, such as http://host/path, but has " + request);
        }
        return url;
    }

    static Origin of(Target.Absolute url) {
        boolean secure = switch (url.scheme()) {
            case "http", "ws" -> false;
            case "https", "wss" -> true;
            default ->
                throw new IllegalArgumentException("the scheme " + url.scheme() + " is not http, https, ws or wss");
        };
        Matcher parts = AUTHORITY.matcher(url.authority());
        int port = !parts.matches()
                ? -1
                : parts.group(2) == null || parts.group(2).isEmpty()
                        ? (secure ? 443 : 80)
                        : Integer.parseInt(parts.group(2));
        if (port < 1 || port > 0xffff) {
            throw new IllegalArgumentException(url.authority() + " is not a host and a port");
        }
        return new Origin(secure, parts.group(1).toLowerCase(Locale.ROOT), port, Headers.of("host", url.authority()));
    }

    InetSocketAddress address() {
        return InetSocketAddress.createUnresolved(host, port);
    }
}
