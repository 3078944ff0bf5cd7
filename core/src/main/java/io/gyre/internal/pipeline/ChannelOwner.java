package io.gyre.internal.pipeline;

/** The server of an accepted channel, its admission to that, or the channel that carries it. The channel's loop calls it. */
public interface ChannelOwner {
    /** The server itself. */
    default ChannelOwner server() {
        return this;
    }

    default boolean isAdmission() {
        return false;
    }

    /** The handler has admitted the channel. Only an admission hears this. */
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
