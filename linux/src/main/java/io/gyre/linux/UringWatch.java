package io.gyre.linux;

/** A watch made of one-shot polls. It is only ever wanted for one set of events, or for none. */
sealed class UringWatch extends UringEndpoint implements Watch permits UringAccept {
    private final Events events;
    private int wanted;

    UringWatch(UringTransport transport, int fd, Events events) {
        super(transport, fd);
        this.events = events;
    }

    @Override
    public void want(int interest) {
        wanted = interest;
        reconcile();
    }

    @Override
    public boolean detach() {
        wanted = 0;
        return stop();
    }

    @Override
    boolean wantsStanding() {
        return wanted != 0;
    }

    @Override
    void arm(long tag) {
        Memory.putInt(transport.ring.prepare(UringTransport.POLL_ADD, fd, tag) + Ring.OPERATION_FLAGS, wanted);
    }

    @Override
    void onStanding(int result, int flags) {
        if (wanted == 0 || result == -Errno.ECANCELED) {
            return;
        }
        if (result >= 0) {
            events.onReady(result);
        } else {
            wanted = 0;
            events.onWatchFailed(new Errno(result));
        }
    }

    @Override
    void onDetached() {
        events.onUnwatched();
    }
}
