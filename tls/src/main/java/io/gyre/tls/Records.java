package io.gyre.tls;

import io.gyre.buffer.Buffer;
import javax.net.ssl.SSLException;

/** Finds where TLS records end, so that the engine sees only whole ones and what is not TLS is named as such. */
final class Records {
    static final int ALERT = 21;
    static final int HANDSHAKE = 22;
    static final int HEADER_BYTES = 5;
    static final int MAX_PLAIN_BYTES = 16 * 1024;

    private static final int MAX_BODY_BYTES = MAX_PLAIN_BYTES + 2048;
    private static final int FIRST_TYPE = 20;
    private static final int LAST_TYPE = 23;
    private static final int MAJOR_VERSION = 3;

    private Records() {}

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
