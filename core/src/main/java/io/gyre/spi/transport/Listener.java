package io.gyre.spi.transport;

/** A listening socket on one transport. */
public interface Listener {
    /** Turns the standing order to accept on or off. A few sockets may still arrive after it is turned off. */
    void accepting(boolean on);

    /** Lets go of the socket; no other call follows. Returns true if that is done, or else {@code onDetached} comes. */
    boolean detach();

    /** What happens to a listener. */
    interface Events {
        /** A connection arrived. The receiver owns the socket. */
        void onAccepted(Socket socket);

        /** Accepting failed, for want of descriptors or memory. It is tried again at once unless turned off. */
        void onAcceptFailed(Throwable cause);

        /** The last event. */
        void onDetached();
    }
}
