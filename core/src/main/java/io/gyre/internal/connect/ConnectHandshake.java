package io.gyre.internal.connect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Asks an HTTP proxy for a tunnel. */
public final class ConnectHandshake implements Route.Handshake {
    private static final int MAX_HEAD_BYTES = 16 * 1024;
    private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.\\d +(\\d{3})( .*)?");

    private final Bytes request;
    private int status;
    private int headBytes;

    public ConnectHandshake(InetSocketAddress target, @Nullable String authorization) {
        String host = Route.hostOf(target);
        String authority = (host.contains(":") ? "[" + host + "]" : host) + ":" + target.getPort();
        request = Bytes.of("CONNECT " + authority + " HTTP/1.1\r\nHost: " + authority + "\r\n"
                + (authorization == null ? "" : "Proxy-Authorization: " + authorization + "\r\n") + "\r\n");
    }

    @Override
    public Bytes begin() {
        return request;
    }

    @Override
    public boolean advance(Buffer in, Buffer out) throws ProtocolException {
        for (int feed; (feed = in.indexOf((byte) '\n', 0, Math.min(in.size(), MAX_HEAD_BYTES - headBytes))) >= 0; ) {
            headBytes += feed + 1;
            String line = in.readString(feed + 1, ISO_8859_1).strip();
            if (status == 0) {
                status = statusOf(line);
            } else if (line.isEmpty() && status >= 200) {
                return true;
            } else if (line.isEmpty()) {
                status = 0;
            }
        }
        if (headBytes + in.size() >= MAX_HEAD_BYTES) {
            throw new ProtocolException("the proxy's response is longer than " + MAX_HEAD_BYTES + " bytes");
        }
        return false;
    }

    private static int statusOf(String line) throws ProtocolException {
        Matcher parts = STATUS_LINE.matcher(line);
        if (!parts.matches()) {
            throw new ProtocolException("the proxy does not speak HTTP");
        }
        int status = Integer.parseInt(parts.group(1));
        if (status >= 300 || status < 100) {
            throw new ProtocolException(
                    "the proxy answered " + status + (status == 407 ? ", so it wants other credentials" : ""));
        }
        return status;
    }
}
