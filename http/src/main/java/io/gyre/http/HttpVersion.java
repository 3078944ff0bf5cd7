package io.gyre.http;

/** A version of HTTP, for a server or a client that should speak no other. */
public enum HttpVersion {
    /** HTTP/1.1, and HTTP/1.0 with a peer that has no more. */
    HTTP_1_1,

    /** HTTP/2: by ALPN over TLS, and by prior knowledge in cleartext. */
    HTTP_2
}
