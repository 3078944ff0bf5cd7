package io.gyre.linux;

/**
 * A watch made of polls. A poll for other events than are now wanted is cancelled first.
 *
 * <p>io_uring reports the peer's FIN to every poll, asked for or not. A one-shot poll for room to send would then end
 * at once, again and again, so that one stays armed and what it did not ask for is ignored.
 */
sealed class UringWatch extends UringEndpoint implements Watch permits UringAccept {
    final int fd;
    private final Events events;
    private int wanted;
    private int polled;

    UringWatch(UringTransport transport, int fd, Events events) {
        super(transport);
        this.fd = fd;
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
        return wanted != 0 && (polled == 0 || polled == wanted);
    }

    @Override
    void arm(long tag) {
        polled = wanted;
        transport.preparePoll(fd, tag, wanted, wanted == OUT);
    }

    @Override
    void onStanding(int result, int flags) {
        polled = (flags & UringTransport.MORE) != 0 ? polled : 0;
        if (wanted == 0 || result == -Errno.ECANCELED) {
            return;
        }
        if (result < 0) {
            wanted = 0;
            events.onWatchFailed(new Errno(result));
        } else if ((result & (wanted | ERROR_OR_HANGUP)) != 0) {
            events.onReady(result);
        }
    }

    @Override
    void onDetached() {
        events.onUnwatched();
    }
}
