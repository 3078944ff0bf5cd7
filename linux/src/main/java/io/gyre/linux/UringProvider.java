package io.gyre.linux;

import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;

/**
 * Opens the io_uring transport. Tests make it small, to reach the cases that are rare at full size.
 *
 * @param entries the size of the submission queue, a power of two; the completion queue is eight times that
 * @param buffers how many reads a turn's batch can have
 * @param bufferBytes the most that one of them takes, below 32 KiB
 * @param quietTurnEvents a turn with no more events than this reads and sends without a batch
 * @param newFeatures whether to use what kernels after 6.1 added, where it is there
 */
public record UringProvider(int entries, int buffers, int bufferBytes, int quietTurnEvents, boolean newFeatures)
        implements TransportProvider {
    /** The usual sizes. A ring takes about 200 KiB of {@code RLIMIT_MEMLOCK}. */
    public UringProvider() {
        this(1024, 256, 4096, 3, true);
    }

    @Override
    public String name() {
        return "io_uring";
    }

    @Override
    public Transport open() throws IOException {
        Platform.check();
        return new UringTransport(this);
    }
}
