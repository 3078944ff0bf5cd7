package io.gyre.linux;

import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;

/** Opens the epoll transport. */
public final class EpollProvider implements TransportProvider {
    /** For the service loader. */
    public EpollProvider() {}

    @Override
    public String name() {
        return "epoll";
    }

    @Override
    public Transport open() throws IOException {
        Platform.check();
        return new EpollTransport();
    }
}
