package io.gyre.boringssl;

import io.netty.internal.tcnative.CertificateVerifier;
import io.netty.internal.tcnative.SSLSessionCache;

/**
 * Passes BoringSSL's calls to the engine that the thread is in. The library keeps this reachable, so it must refer to no
 * context.
 */
final class Callbacks extends CertificateVerifier implements SSLSessionCache {
    static final Callbacks INSTANCE = new Callbacks();

    private Callbacks() {}

    @Override
    public int verify(long ssl, byte[][] chain, String authentication) {
        return Scratch.get().caller().verify(chain);
    }

    @Override
    public boolean sessionCreated(long ssl, long session) {
        Scratch.get().caller().keep(session);
        return true;
    }

    /** Only a server asks. */
    @Override
    public long getSession(long ssl, byte[] id) {
        return -1;
    }
}
