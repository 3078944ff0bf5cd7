/**
 * HTTP/2 (RFC 9113) and HPACK (RFC 7541).
 *
 * <p>A {@link io.gyre.http.internal.http2.FrameCodec} turns bytes into frames. Above it a {@link
 * io.gyre.http.internal.http2.Session} passes each to its stream, and keeps the two directions' flow control. A
 * server's or a client's subclass of each joins the streams to the exchanges, which HTTP/1.1 has too.
 */
package io.gyre.http.internal.http2;
