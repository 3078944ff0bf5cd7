package io.gyre.internal.pipeline;

/** The server of an accepted channel, or its admission to that. The channel's loop calls it. */
public interface ChannelOwner {
    /** The server itself. */
    default ChannelOwner server() {
        return this;
    }

    /** The handler has admitted the channel. Only an admission, which is not its own server, hears this. */
    default void onAdmitted() {}

    /** Whether it is shutting down, so that a channel which arrives only sends what is queued. */
    boolean isStopping();

    /** Whether there is no time even for that. */
    boolean isOutOfTime();

    /** The connection has ended. */
    void onClosed();

    /** So has the work that outlived it. */
    void onReleased();
}
