package io.gyre.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.net.InetSocketAddress;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a client's request goes. */
record Origin(boolean secure, String host, int port) {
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
        return new Origin(secure, parts.group(1).toLowerCase(Locale.ROOT), port);
    }

    InetSocketAddress address() {
        return InetSocketAddress.createUnresolved(host, port);
    }

    /** The request as it is sent: with only a path for its target, and with a {@code Host}. */
    static Request forWire(Request request, String authority, String target) {
        Headers headers = request.headers();
        headers = headers.has(Fields.HOST) ? headers : headers.with("host", authority);
        byte[] line = target.getBytes(ISO_8859_1);
        return new Request(request.method(), line, 0, line.length, headers, 0, 0, request.content(), null);
    }
}
