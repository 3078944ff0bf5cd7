package io.gyre.tls;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.tls.spi.Engine;
import java.util.Set;
import javax.net.ssl.SSLException;

/** Finds where TLS records end, so that the engine sees only whole ones and what is not TLS is named as such. */
final class Records {
    static final int ALERT = 21;
    static final int HANDSHAKE = 22;
    static final int HEADER_BYTES = 5;
    static final int UNRECOGNIZED_NAME = 112;
    static final int NO_APPLICATION_PROTOCOL = 120;

    /** The answer to a client that has left out TLS. */
    static final Bytes HTTP_HINT = Bytes.copyOf("""
            HTTP/1.1 400 Bad Request\r
            content-type: text/plain\r
            connection: close\r
            \r
            This port speaks TLS. Use https:// in the URL.
            """.getBytes(US_ASCII));

    private static final int MAX_BODY_BYTES = Engine.MAX_PLAIN_BYTES + 2048;
    private static final Set<String> HTTP_STARTS = Set.of("GET ", "HEAD", "POST", "PUT ", "DELE", "OPTI", "PATC");
    private static final int FIRST_TYPE = 20;
    private static final int LAST_TYPE = 23;
    private static final int MAJOR_VERSION = 3;

    private Records() {}

    /** A record for a client with which no keys have been agreed. */
    static Bytes fatalAlert(int description) {
        return Bytes.copyOf(new byte[] {ALERT, MAJOR_VERSION, 3, 0, 2, 2, (byte) description});
    }

    static boolean looksLikeHttp(Buffer in) {
        return in.size() >= 4 && in.getByte(0) != HANDSHAKE && HTTP_STARTS.contains(in.getString(0, 4, US_ASCII));
    }

    /** What the header at an index announces. */
    static int bodyBytes(Buffer in, int at) {
        return Short.toUnsignedInt(in.getShort(at + 3));
    }

    /** The size of the first record with its header, or 0 if it has not all come. */
    static int wholeBytes(Buffer in) throws SSLException {
        int size = in.size();
        if (size == 0) {
            return 0;
        }
        int type = in.getByte(0);
        if (type < FIRST_TYPE || type > LAST_TYPE || (size > 1 && in.getByte(1) != MAJOR_VERSION)) {
            boolean text = (type >= ' ' && type <= '~') || type == '\r' || type == '\n';
            throw new SSLException(text ? "the peer sent plaintext, not TLS" : "the peer sent bytes that are not TLS");
        }
        if (size < HEADER_BYTES) {
            return 0;
        }
        int body = bodyBytes(in, 0);
        if (body > MAX_BODY_BYTES) {
            throw new SSLException("a record announces " + body + " bytes; TLS allows " + MAX_BODY_BYTES);
        }
        return size < HEADER_BYTES + body ? 0 : HEADER_BYTES + body;
    }
}
