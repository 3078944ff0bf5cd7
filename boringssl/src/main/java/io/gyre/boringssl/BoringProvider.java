package io.gyre.boringssl;

import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.EngineProvider;
import io.gyre.tls.spi.EngineSettings;
import java.io.IOException;

/** Offers BoringSSL to {@code gyre-tls}. */
public final class BoringProvider implements EngineProvider {
    /** For the service loader. */
    public BoringProvider() {}

    @Override
    public EngineFactory open(EngineSettings settings) throws IOException {
        NativeLibrary.load();
        try {
            return new BoringFactory(settings);
        } catch (LinkageError e) {
            throw new IOException("this version of tcnative does not fit: " + e, e);
        }
    }
}
