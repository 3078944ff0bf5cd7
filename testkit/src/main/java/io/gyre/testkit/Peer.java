package io.gyre.testkit;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.io.IOException;

/**
 * A bare client socket in a simulation, for sending a server any bytes at all and seeing exactly what comes back. It
 * reads only when asked to, so until then it is a stalled reader. No method moves the clock. For the test's thread.
 */
public final class Peer implements AutoCloseable {
    /** What the reads so far have shown of the other end. */
    public enum State {
        /** It may send more. */
        OPEN,
        /** It has sent EOF. */
        EOF,
        /** The connection was reset. */
        RESET
    }

    private final Scheduler scheduler;
    private final WireEnd socket;
    private State state = State.OPEN;

    Peer(Scheduler scheduler, WireEnd socket) {
        this.scheduler = scheduler;
        this.socket = socket;
    }

    /** Queues bytes, however many. The server gets them when the simulation next runs. */
    public Peer write(Bytes bytes) {
        try {
            socket.write(bytes.asByteBuffer());
        } catch (IOException e) {
            state = State.RESET;
        }
        return this;
    }

    /** Queues text, in UTF-8. */
    public Peer write(String text) {
        return write(Bytes.of(text));
    }

    /** Runs the simulation until it is idle, reading all the while, and returns what came. */
    public Bytes read() {
        var received = new Buffer();
        try {
            for (scheduler.outlast(0); canRead(); scheduler.outlast(0)) {
                Bytes bytes = socket.read(Integer.MAX_VALUE);
                if (bytes != null) {
                    received.write(bytes);
                } else if (state == State.OPEN) {
                    state = State.EOF;
                }
            }
        } catch (IOException e) {
            state = State.RESET;
        }
        return received.readBytes(received.size());
    }

    /** As {@link #read}, as UTF-8 text. */
    public String readText() {
        return read().text();
    }

    /** Whether the reads so far have met the end of the input, and which kind. */
    public State state() {
        return state;
    }

    /** Sends EOF, and can still read. */
    public Peer shutdownOutput() {
        try {
            socket.shutdownOutput();
        } catch (IOException e) {
            state = State.RESET;
        }
        return this;
    }

    /** The network between this peer and the server. */
    public Wire wire() {
        return socket.wire;
    }

    /** Closes the socket. As with TCP, that resets the connection if input is unread. */
    @Override
    public void close() {
        if (!socket.isClosed()) {
            socket.close();
        }
    }

    private boolean canRead() {
        return !socket.isClosed() && (socket.available() > 0 || (state == State.OPEN && socket.isReadable()));
    }
}
