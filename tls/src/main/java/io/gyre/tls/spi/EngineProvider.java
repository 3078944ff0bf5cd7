package io.gyre.tls.spi;

import java.io.IOException;

/** The service by which the native engine is found. */
public interface EngineProvider {
    /**
     * Prepares for connections with these settings.
     *
     * @throws IOException with the reason, if the engine is not available or cannot honour them
     */
    EngineFactory open(EngineSettings settings) throws IOException;
}
