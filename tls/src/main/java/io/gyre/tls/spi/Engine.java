package io.gyre.tls.spi;

import io.gyre.buffer.Buffer;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * The protocol of one connection, without I/O. For one thread at a time. Only {@link #wrap} makes records, so they leave
 * in the order of their numbers. After a failure, it yields the alert and nothing else.
 */
public interface Engine {
    /** The most data in a record. */
    int MAX_PLAIN_BYTES = 16 * 1024;

    /** Consumes the first {@code size} bytes, which are one record, and appends its data. */
    void unwrap(Buffer in, int size, Buffer out) throws SSLException;

    /** Whether it has records of its own to send. */
    boolean wantsWrap();

    /**
     * Appends its own records, beginning with a client's hello. Then it consumes and seals {@code count} bytes, unless its
     * output has ended. If it throws, it has appended its alert.
     */
    void wrap(Buffer in, int count, Buffer out) throws SSLException;

    /** Whether the handshake has succeeded. */
    boolean isEstablished();

    /** Whether the peer has sent {@code close_notify}. */
    boolean isInboundDone();

    /** Has the next {@link #wrap} send {@code close_notify}. */
    void closeOutbound();

    /** What the handshake agreed on. Any thread may use that, also after {@link #release}. */
    SSLSession session();

    /** What ALPN chose, if anything. */
    @Nullable
    String applicationProtocol();

    /** Frees what the collector cannot. It may be called again, and other calls then fail. */
    void release();
}
