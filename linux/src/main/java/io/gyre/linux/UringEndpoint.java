package io.gyre.linux;

/**
 * Something with requests in a ring: at most one standing request, which waits until it is cancelled, and at most one
 * brief read and one brief write, which always end by themselves.
 *
 * <p>Subclasses say what they want, and {@link #reconcile} arms or cancels to match, again after every completion. So a
 * change of mind can race with a completion and nothing is lost. The slot is kept until every request's last
 * completion.
 */
abstract class UringEndpoint {
    static final int READ = 1;
    static final int WRITE = 2;
    private static final int ASYNC_CANCEL = 14;
    private static final int STANDING = 0;
    private static final int CANCEL = 3;
    private static final int KIND_BITS = 2;

    final UringTransport transport;

    private final int slot;
    private boolean armed;
    private boolean cancelling;
    private byte briefs;
    private boolean detaching;
    private boolean completing;

    UringEndpoint(UringTransport transport) {
        this.transport = transport;

        slot = transport.endpoints.add(this);
    }

    abstract boolean wantsStanding();

    /** Submits the standing request with the given tag. */
    abstract void arm(long tag);

    abstract void onStanding(int result, int flags);

    void onBrief(int kind, int result, int flags) {}

    /** The kernel has finished with this endpoint's memory. */
    void onReleased() {}

    /** The last request has ended, after {@link #stop} returned false. */
    abstract void onDetached();

    static void complete(Slots<UringEndpoint> endpoints, long tag, int result, int flags) {
        UringEndpoint endpoint = endpoints.get((int) (tag >>> KIND_BITS));
        if (endpoint == null) {
            throw new IllegalStateException("a completion came for a request that had ended: " + tag);
        }
        endpoint.complete((int) tag & ((1 << KIND_BITS) - 1), result, flags);
    }

    private void complete(int kind, int result, int flags) {
        completing = true;
        try {
            switch (kind) {
                case STANDING -> {
                    armed = (flags & UringTransport.MORE) != 0;
                    onStanding(result, flags);
                }
                case READ, WRITE -> {
                    briefs--;
                    onBrief(kind, result, flags);
                }
                // Whatever a cancel says, only its target's last completion counts. Until that comes, it is repeated.
                default -> cancelling = false;
            }
        } finally {
            completing = false;
        }
        reconcile();
        if (release()) {
            onDetached();
        }
    }

    final void reconcile() {
        boolean wanted = !detaching && wantsStanding();
        if (wanted && !armed) {
            armed = true;
            arm(tag(STANDING));
        } else if (!wanted && armed && !cancelling) {
            cancelling = true;
            Memory.putLong(transport.ring.prepare(ASYNC_CANCEL, -1, tag(CANCEL)) + Ring.ADDRESS, tag(STANDING));
        }
    }

    /** Queues a brief request, and returns its entry. */
    final long prepareBrief(int kind, int opcode, int fd) {
        briefs++;
        return transport.ring.prepare(opcode, fd, tag(kind));
    }

    /** Returns true if no request was under way, or else {@link #onDetached} comes. */
    final boolean stop() {
        detaching = true;
        reconcile();
        return !completing && release();
    }

    /** The ring has failed, so its requests will never end. */
    final void abandon() {
        transport.endpoints.remove(slot);
        onDetached();
    }

    private boolean release() {
        boolean done = detaching && !armed && !cancelling && briefs == 0;
        if (done) {
            transport.endpoints.remove(slot);
            onReleased();
        }
        return done;
    }

    private long tag(int kind) {
        return ((long) slot << KIND_BITS) | kind;
    }
}
