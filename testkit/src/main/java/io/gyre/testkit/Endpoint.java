package io.gyre.testkit;

/** A socket on a simulated transport. */
abstract class Endpoint {
    final SimulatedTransport transport;
    final RandomChoices choices;

    private boolean detaching;

    Endpoint(SimulatedTransport transport) {
        this.transport = transport;
        choices = transport.network.choices;
    }

    /** Whether {@link #work} has something to do. */
    abstract boolean hasWork();

    /** Takes a step, which may raise events. */
    abstract void work();

    /** Whether the next dispatch must not pass it over. */
    boolean isUrgent() {
        return false;
    }

    /** Whether the kernel still has a request of its. */
    boolean isBusy() {
        return false;
    }

    /** The transport has let go. If {@code late}, the owner has yet to be told. */
    abstract void onLeft(boolean late);

    public boolean detach() {
        checkAttached();
        detaching = true;
        boolean done = !isBusy() && !choices.pends();
        if (done) {
            leave(false);
        }
        return done;
    }

    final boolean isDetaching() {
        return detaching;
    }

    final boolean isDue() {
        return detaching || hasWork();
    }

    final void step() {
        if (detaching && !isBusy()) {
            leave(true);
        } else {
            work();
        }
    }

    final void leave(boolean late) {
        transport.endpoints.remove(this);
        onLeft(late);
    }

    final void checkAttached() {
        transport.require(!detaching, "a socket was used after it was detached");
    }
}
