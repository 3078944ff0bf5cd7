package io.gyre.http.internal.client;

import io.gyre.http.Request;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.Target;
import java.net.InetSocketAddress;
import java.util.Locale;

/** Where a client's request goes. It is equal for all the ways in which URLs can name that. */
public record Origin(boolean secure, String host, int port) {
    private static final int MAX_PORT = 0xffff;

    public static Target.Absolute urlOf(Request request) {
        Target.Absolute url = Messages.PARTS.urlOf(request);
        if (url == null) {
            throw new IllegalArgumentException("a client needs a URL, such as http://host/path, but has " + request);
        }
        return url;
    }

    public static Origin of(Target.Absolute url) {
        boolean secure = switch (url.scheme()) {
            case "http", "ws" -> false;
            case "https", "wss" -> true;
            default ->
                throw new IllegalArgumentException("the scheme " + url.scheme() + " is not http, https, ws or wss");
        };
        String authority = url.authority();
        int colon = authority.lastIndexOf(':');
        int hostEnd = colon > authority.lastIndexOf(']') ? colon : authority.length();
        String host = authority.substring(0, hostEnd);
        int port = hostEnd + 1 < authority.length() ? port(authority, hostEnd + 1) : secure ? 443 : 80;
        if (port == 0 || !isHost(host)) {
            throw new IllegalArgumentException(authority + " is not a host and a port");
        }
        return new Origin(secure, host.toLowerCase(Locale.ROOT), port);
    }

    /** Only an IPv6 address has colons, and it has brackets round it. */
    private static boolean isHost(String host) {
        return host.startsWith("[")
                ? host.length() > 2 && host.indexOf(']') == host.length() - 1
                : !host.isEmpty() && host.indexOf(':') < 0 && host.indexOf('[') < 0 && host.indexOf(']') < 0;
    }

    /** The port that the text ends with, or 0 if that is none. */
    private static int port(String text, int from) {
        int port = 0;
        for (int i = from; i < text.length(); i++) {
            int digit = text.charAt(i) - '0';
            port = 10 * port + digit;
            if (digit < 0 || digit > 9 || port > MAX_PORT) {
                return 0;
            }
        }
        return port;
    }

    InetSocketAddress address() {
        return InetSocketAddress.createUnresolved(host, port);
    }
}
