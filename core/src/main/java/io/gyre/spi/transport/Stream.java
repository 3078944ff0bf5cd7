package io.gyre.spi.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import org.jspecify.annotations.Nullable;

/** A connected socket on one transport. */
public interface Stream {
    /** What {@link #send} returns when the outcome will come as an event. */
    int PENDING = -1;

    /** The most that {@code onReadable} may ask for. */
    int MAX_WINDOW_BYTES = 512 * 1024;

    /** The most that one {@link #send} takes. */
    int MAX_SEND_BYTES = 512 * 1024;

    /** Has {@code onReadable} called whenever there may be input, until that asks for none. */
    void resumeReceiving();

    /** Has the next dispatch try a read, unless receiving is off, whether or not the kernel has reported any input. */
    void poll();

    /** How much of what the kernel has taken the peer has not acknowledged. */
    int undeliveredBytes();

    /** Whether the system tells that, so that it is more than a guess. */
    default boolean confirmsDelivery() {
        return true;
    }

    /**
     * Copies up to {@link #MAX_SEND_BYTES} and offers them to the kernel, without waiting for room. Returns how many it
     * took, perhaps none, or {@link #PENDING}: then nothing else is sent until {@code onSent} or {@code onSendFailed}.
     *
     * @param more whether other bytes follow at once, which may then share its last packet. Then it is not pending
     */
    int send(Source source, int length, boolean more) throws IOException;

    /** Whether it has {@link #sendInPlace}. */
    default boolean sendsInPlace() {
        return false;
    }

    /**
     * As {@link #send}, for the remaining bytes of a wrapped array. It copies nothing, and is never pending.
     *
     * @param immutable whether no byte of the whole array will ever change
     */
    default int sendInPlace(ByteBuffer run, boolean immutable, boolean more) throws IOException {
        throw new UnsupportedOperationException();
    }

    /**
     * As {@link #send} of a head, which may be empty, and then of bytes that any stream of this transport is
     * delivering. It does not copy those, and is never pending.
     */
    int forward(Source head, int headLength, ByteBuffer received, int offset, int length) throws IOException;

    /**
     * As {@link #send}, for any length, from a position in a file. It is never pending.
     *
     * @throws FileSystemException if the fault is the file's
     */
    int transfer(OpenFile file, long position, int length) throws IOException;

    /** Asks for one {@code onSendable}, when the kernel has room again. */
    void awaitSendable();

    /** Sends FIN. No send is pending. */
    void shutdownOutput() throws IOException;

    /**
     * Lets go of the socket; no other call follows. Returns true if that is done. Otherwise {@code onDetached} comes
     * once the kernel has no request for this socket, after the outcome of a pending send and any bytes received.
     *
     * @param closing whether the socket will then be closed, as opposed to given to another transport
     */
    boolean detach(boolean closing);

    /** Bytes to send. */
    interface Source {
        /** Copies the first {@code length} of them, and keeps them until it is told that they were sent. */
        void copyTo(ByteBuffer target, int offset, int length);

        /** A view of a large immutable value that the first {@code length} of them end with, or null. */
        default @Nullable ByteBuffer lastValue(int length) {
            return null;
        }
    }

    /** Where the bytes of one read may go without being delivered. */
    interface Splice {
        /** A stream of the same transport that has no send pending. */
        Stream target();

        int maxBytes();

        /** The target has taken so many bytes, or has failed. Any others that were read are then delivered. */
        void onSpliced(int count, @Nullable IOException targetsFailure);
    }

    /** What happens to a stream. */
    interface Events {
        /** Input may be waiting. Returns how much to read, now or in the next turn; 0 turns receiving off. */
        int onReadable();

        /** A transport that can splice may ask this after {@link #onReadable}. */
        default @Nullable Splice splice() {
            return null;
        }

        /** Bytes arrived. The memory is valid until this returns. */
        void onReceived(ByteBuffer memory, int offset, int length);

        /** The peer's FIN arrived. Nothing more is received. */
        void onEndOfInput();

        /** Receiving failed. Nothing more is received. */
        void onReceiveFailed(IOException cause);

        /** The kernel took {@code count} bytes of the pending send, perhaps none. */
        void onSent(int count);

        /** The pending send failed; or receiving is off, and the transport has seen that the connection has failed. */
        void onSendFailed(IOException cause);

        /** Another send is worth trying. */
        void onSendable();

        /** The last event. */
        void onDetached();
    }
}
