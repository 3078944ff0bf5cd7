package io.gyre.spi.transport;

import java.io.IOException;

/** An attempt to connect. It ends with exactly one event, by when the transport has let go of the socket. */
public interface Dial {
    /** Gives up. The event still comes, and may yet be a success. */
    void cancel();

    /** How an attempt ends. */
    interface Events {
        /** It succeeded. The receiver owns the socket. */
        void onConnected(Socket socket);

        /** It failed or was cancelled, and its socket is closed. */
        void onConnectFailed(IOException cause);
    }
}
