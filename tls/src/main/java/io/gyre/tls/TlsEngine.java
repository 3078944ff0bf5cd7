package io.gyre.tls;

/** What does the cryptography and speaks the protocol. */
public enum TlsEngine {
    /** BoringSSL where it is available and can honour the settings. Otherwise the JDK, and the log says why. */
    AUTO,

    /** The JDK's {@code SSLEngine}, or that of an {@code SSLContext}. */
    JDK,

    /** BoringSSL. It needs {@code gyre-boringssl}, with native access enabled for it. */
    BORINGSSL
}
