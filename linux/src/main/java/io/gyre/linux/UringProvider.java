package io.gyre.linux;

import io.gyre.transport.Transport;
import io.gyre.transport.TransportProvider;
import java.io.IOException;

/**
 * Opens the io_uring transport. Tests make it small, to reach the cases that are rare at full size.
 *
 * @param entries the size of the submission queue, a power of two; the completion queue is eight times that
 * @param buffers how many receive buffers a loop has, a power of two
 * @param bufferBytes the size of each
 * @param quietTurnEvents a turn with no more events than this sends without a batch
 * @param newFeatures whether to use what kernels after 6.1 added, where it is there
 */
public record UringProvider(int entries, int buffers, int bufferBytes, int quietTurnEvents, boolean newFeatures)
        implements TransportProvider {
    /** The usual sizes. A ring takes about 200 KiB of {@code RLIMIT_MEMLOCK}. */
    public UringProvider() {
        this(1024, 128, 64 * 1024, 3, true);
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
