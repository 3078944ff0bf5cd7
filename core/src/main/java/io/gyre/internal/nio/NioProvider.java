package io.gyre.internal.nio;

import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;
import java.nio.channels.Selector;

/**
 * Opens the transport that works on every system.
 *
 * @param rebuildThreshold how many premature empty polls in a row replace the selector, or 0 for never
 * @param selectors where selectors come from
 */
public record NioProvider(int rebuildThreshold, Selectors selectors) implements TransportProvider {
    /** Opens selectors. */
    @FunctionalInterface
    public interface Selectors {
        /** Opens one. */
        Selector open() throws IOException;
    }

    @Override
    public String name() {
        return "nio";
    }

    @Override
    public Transport open() throws IOException {
        return new NioTransport(new GuardedSelector(selectors, rebuildThreshold));
    }
}
