package io.gyre.linux;

/** Tells when a descriptor is ready, for as long as it is and that is wanted. */
interface Watch {
    int IN = 1;
    int OUT = 4;
    int ERROR_OR_HANGUP = 8 | 16;

    /** Sets the events of interest; none, at first. */
    void want(int events);

    /** Ends the watch. Returns true if that is done, or else {@code onUnwatched} comes. */
    boolean detach();

    interface Events {
        void onReady(int events);

        /** The kernel lacked the memory to watch the descriptor. Nothing is wanted until it is asked for again. */
        void onWatchFailed(Errno cause);

        void onUnwatched();
    }
}
