package io.gyre.linux;

import io.gyre.transport.Transport;
import io.gyre.transport.TransportProvider;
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
