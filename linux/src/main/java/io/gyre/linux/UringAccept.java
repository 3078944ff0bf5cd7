package io.gyre.linux;

/**
 * A listener's watch that also accepts the connection it reports, and learns whether more wait. That saves the accept
 * that finds none, which costs the kernel nearly as much as one that succeeds. Unlike a multishot accept, it gives the
 * peer's address and never takes more than one connection past a pause. Before Linux 6.10 it is a plain watch.
 */
final class UringAccept extends UringWatch {
    private static final int ACCEPT = 13;
    private static final int POLL_FIRST = 4;
    private static final int MORE_WAIT = 4;

    private final ReadyListener listener;

    /** Where the kernel writes the peer's address, and after it the length. */
    private final long address;

    private boolean accepts;

    UringAccept(UringTransport transport, int fd, ReadyListener listener, long address) {
        super(transport, fd, listener);
        this.listener = listener;
        this.address = address;
        accepts = transport.newFeatures;
    }

    @Override
    void arm(long tag) {
        if (!accepts) {
            super.arm(tag);
            return;
        }
        Memory.putInt(address + SockAddr.MAX_BYTES, SockAddr.MAX_BYTES);
        long entry = transport.ring.prepare(ACCEPT, fd, tag);
        Memory.putShort(entry + Ring.PRIORITY, POLL_FIRST);
        Memory.putLong(entry + Ring.ADDRESS, address);
        Memory.putLong(entry + Ring.OFFSET, address + SockAddr.MAX_BYTES);
        Memory.putInt(entry + Ring.OPERATION_FLAGS, Sockets.FLAGS);
    }

    @Override
    void onStanding(int result, int flags) {
        if (!accepts) {
            super.onStanding(result, flags);
        } else if (result >= 0) {
            listener.onAccepted(result, address);
            if ((flags & MORE_WAIT) != 0) {
                listener.onReady(IN);
            }
        } else if (result == -Errno.EINVAL) {
            accepts = false;
        } else if (!Sockets.isNothingToAccept(result)) {
            super.onStanding(result, flags);
        }
    }

    @Override
    void onReleased() {
        transport.kernel.unmap(address, Kernel.SCRATCH_BYTES);
    }
}
