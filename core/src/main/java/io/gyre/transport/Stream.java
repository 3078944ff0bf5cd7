package io.gyre.transport;

import io.gyre.memory.Chunk;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A connected socket on one transport. */
public interface Stream {
    /** What {@link #send} returns when the outcome will come as an event. */
    int PENDING = -1;

    /** The largest window for {@link #receive}. */
    int MAX_WINDOW_BYTES = 512 * 1024;

    /**
     * Sets the standing order to receive: about how many bytes one turn may bring, or 0 for none. A bounded amount may
     * still arrive after it is lowered.
     */
    void receive(int windowBytes);

    /**
     * Offers bytes to the kernel without waiting for room. Returns how many it took, perhaps none, or {@link #PENDING}:
     * then the chunk must stay as it is, and nothing else be sent, until {@code onSent} or {@code onSendFailed}.
     */
    int send(Chunk chunk) throws IOException;

    /** Asks for one {@code onSendable}, when the kernel has room again. */
    void awaitSendable();

    /** Sends FIN. No send is pending. */
    void shutdownOutput() throws IOException;

    /**
     * Lets go of the socket; no other call follows. Returns true if that is done. Otherwise {@code onDetached} comes
     * once the kernel holds no memory for this socket, after the outcome of a pending send and any bytes received.
     */
    boolean detach();

    /** What happens to a stream. */
    interface Events {
        /** Bytes arrived. The memory is valid until this returns. */
        void onReceived(ByteBuffer memory, int offset, int length);

        /** The peer's FIN arrived. Nothing more is received. */
        void onEndOfInput();

        /** Receiving failed. Nothing more is received. */
        void onReceiveFailed(IOException cause);

        /** The kernel took {@code count} bytes of the pending send, perhaps none. */
        void onSent(int count);

        /** The pending send failed. */
        void onSendFailed(IOException cause);

        /** Another send is worth trying. */
        void onSendable();

        /** The last event. */
        void onDetached();
    }
}
