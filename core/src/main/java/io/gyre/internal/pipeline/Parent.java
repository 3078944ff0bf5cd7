package io.gyre.internal.pipeline;

/** The owner of a channel that runs on a stream of another. A shutdown waits for it by waiting for that. */
record Parent(ChannelCore carrier) implements ChannelOwner {
    Parent {
        carrier.retain();
    }

    @Override
    public ChannelOwner server() {
        ChannelOwner owner = carrier.server();
        return owner == null ? this : owner.server();
    }

    @Override
    public boolean isStopping() {
        return false;
    }

    @Override
    public boolean isOutOfTime() {
        return false;
    }

    @Override
    public void onClosed() {}

    @Override
    public void onReleased() {
        carrier.release();
    }
}
