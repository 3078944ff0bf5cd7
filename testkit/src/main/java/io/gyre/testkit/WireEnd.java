package io.gyre.testkit;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Connection;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A connected socket, with TCP as Linux has it. A reset destroys what has not arrived and leaves the rest readable. Its
 * error is reported once, to whichever call comes first, and reads then look like an EOF. Closing with unread input
 * resets, and so do bytes that reach a closed socket.
 */
final class WireEnd implements Socket {
    final Wire wire;

    private final SocketAddress local;
    private final SocketAddress remote;
    private final Buffer outgoing = new Buffer();
    private final Buffer arrived = new Buffer();
    private final int sendBufferBytes;
    private final int receiveBufferBytes;

    private boolean outputShut;
    private boolean eofArrived;
    private boolean resetToSend;
    private boolean dead;
    private boolean errorUnreported;
    private boolean closed;

    /** Whether a transport holds it, so that closing it now would be a fault. */
    boolean attached;

    WireEnd(Wire wire, SocketAddress local, SocketAddress remote, SocketOptions options, RandomChoices choices) {
        this.wire = wire;
        this.local = local;
        this.remote = remote;
        sendBufferBytes = choices.bufferBytes(options.sendBufferBytes());
        receiveBufferBytes = choices.bufferBytes(options.receiveBufferBytes());
    }

    @Override
    public SocketAddress localAddress() {
        return local;
    }

    @Override
    public SocketAddress remoteAddress() {
        return remote;
    }

    boolean belongsTo(Connection connection) {
        return local.equals(connection.localAddress()) && remote.equals(connection.remoteAddress());
    }

    boolean isClosed() {
        return closed;
    }

    int available() {
        return arrived.size();
    }

    boolean isReadable() {
        return !arrived.isEmpty() || eofArrived || dead;
    }

    int undeliveredBytes() {
        return outgoing.size();
    }

    boolean hasError() {
        return errorUnreported;
    }

    IOException takeError() {
        errorUnreported = false;
        return new SocketException("Connection reset by peer");
    }

    private int room() {
        return sendBufferBytes - outgoing.size();
    }

    /** As in the kernel, room is reported only when there is plenty. */
    boolean isWritableAfter(int moreBytes) {
        return dead || room() - moreBytes > sendBufferBytes / 3;
    }

    /** For a socket that is readable. Returns null at EOF. */
    @Nullable
    Bytes read(int most) throws IOException {
        if (!arrived.isEmpty()) {
            Bytes bytes = arrived.readBytes(Math.min(most, arrived.size()));
            wire.carry();
            return bytes;
        }
        if (errorUnreported && !eofArrived) {
            throw takeError();
        }
        return null;
    }

    /** Takes as many of the bytes as there is room for, and returns how many. */
    int write(ByteBuffer bytes) throws IOException {
        if (dead || outputShut) {
            String message = errorUnreported ? "Connection reset by peer" : "Broken pipe";
            errorUnreported = false;
            throw new SocketException(message);
        }
        int count = Math.min(bytes.remaining(), room());
        outgoing.write(bytes.slice(bytes.position(), count));
        wire.carry();
        return count;
    }

    void shutdownOutput() throws IOException {
        if (dead) {
            throw new SocketException("Transport endpoint is not connected");
        }
        outputShut = true;
        wire.carry();
    }

    @Override
    public void close() {
        end(!arrived.isEmpty());
    }

    @Override
    public void reset() {
        end(true);
    }

    void onReset() {
        errorUnreported |= !dead;
        dead = true;
        outgoing.clear();
    }

    void carryTo(WireEnd other) {
        if (resetToSend) {
            resetToSend = false;
            other.onReset();
        } else if (!outgoing.isEmpty() && (other.closed || other.dead)) {
            onReset();
        } else if (!dead && !other.dead) {
            other.arrived.write(outgoing, Math.min(outgoing.size(), other.receiveBufferBytes - other.arrived.size()));
            other.eofArrived |= outputShut && outgoing.isEmpty();
        }
    }

    private void end(boolean reset) {
        if (closed || attached) {
            throw new AssertionError(wire + (closed ? " was closed twice" : " was closed while a transport held it"));
        }
        closed = true;
        outputShut = true;
        if (reset && !dead) {
            resetToSend = true;
            onReset();
        }
        wire.carry();
    }
}
