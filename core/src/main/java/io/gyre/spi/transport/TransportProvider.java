package io.gyre.spi.transport;

import java.io.IOException;

/** Opens one kind of transport. Other modules offer theirs as a service. */
public interface TransportProvider {
    /** The name that users know it by, such as {@code io_uring}. */
    String name();

    /** The body of a loop's thread. A simulation wraps the loop, to decide when it runs. */
    default Runnable host(Runnable loop) {
        return loop;
    }

    /** Opens a transport for the calling thread, or fails with a message that says why it cannot work here. */
    Transport open() throws IOException;
}
