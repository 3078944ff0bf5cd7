package io.gyre.udp;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.internal.loop.Meters;
import io.gyre.spi.transport.Datagrams;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A UDP socket's unsent datagrams. It belongs to the loop. */
final class UdpOutput implements Datagrams.Batch {
    /** What a queued datagram is taken to need on the heap, beyond its bytes. */
    private static final int OVERHEAD_BYTES = 64;

    private static final int MAX_PAYLOAD_BYTES = 65_527;
    private static final int DATAGRAMS_PER_TURN = 1024;

    /** A datagram, and the future that wants to know its fate. */
    record Outgoing(Datagram datagram, @Nullable CompletableFuture<@Nullable Void> receipt) {
        long weight() {
            return (long) datagram.payload().size() + OVERHEAD_BYTES;
        }
    }

    private final ArrayList<Outgoing> queue = new ArrayList<>();
    private final @Nullable InetSocketAddress peer;
    private final Consumer<Exception> errors;
    private final Meters meters;
    private int first;
    private long doneBytes;

    UdpOutput(@Nullable InetSocketAddress peer, Consumer<Exception> errors, Meters meters) {
        this.meters = meters;
        this.peer = peer;
        this.errors = errors;
    }

    void add(Outgoing outgoing) {
        queue.add(outgoing);
    }

    boolean isEmpty() {
        return first == queue.size();
    }

    /** The weight of what has left the queue since the last call. */
    long takeDoneBytes() {
        long bytes = doneBytes;
        doneBytes = 0;
        return bytes;
    }

    @Override
    public Bytes payload(int index) {
        return queue.get(first + index).datagram.payload();
    }

    @Override
    public @Nullable InetSocketAddress target(int index) {
        return peer != null ? null : queue.get(first + index).datagram.address();
    }

    @Override
    public @Nullable InetAddress source(int index) {
        return queue.get(first + index).datagram.localAddress();
    }

    /** Sends a turn's share, which runs callbacks. Returns false if the kernel has no room. */
    boolean sendTo(Datagrams socket) {
        boolean room = true;
        for (int budget = DATAGRAMS_PER_TURN; room && budget > 0 && !isEmpty(); ) {
            int sent = 1;
            try {
                sent = socket.send(this, sendable());
                room = sent > 0;
                for (int i = 0; i < sent; i++) {
                    meters.bytesWritten += payload(0).size();
                    finishFirst(null);
                }
            } catch (PortUnreachableException earlier) {
                errors.accept(earlier);
            } catch (IOException e) {
                InetSocketAddress to = queue.get(first).datagram.address();
                finishFirst(new DatagramException(
                        "cannot send " + payload(0).size() + " bytes to " + to + ": " + e.getMessage(), to, e));
            }
            budget -= sent;
        }
        queue.subList(0, first).clear();
        first = 0;
        return room;
    }

    /** Fails the futures of all that is left. */
    void drop(CloseReason reason) {
        for (Outgoing outgoing : queue) {
            if (outgoing.receipt != null) {
                outgoing.receipt.completeExceptionally(new ChannelClosedException(reason));
            }
        }
        queue.clear();
    }

    /** How many from the front are fit to be sent, at least one. */
    private int sendable() throws SocketException {
        int most = Math.min(queue.size() - first, Datagrams.BATCH);
        for (int i = 0; i < most; i++) {
            String flaw = flawOf(queue.get(first + i).datagram);
            if (flaw != null && i == 0) {
                throw new SocketException(flaw);
            } else if (flaw != null) {
                return i;
            }
        }
        return most;
    }

    private @Nullable String flawOf(Datagram datagram) {
        if (datagram.address().isUnresolved()) {
            return "the address is unresolved";
        }
        if (datagram.payload().size() > MAX_PAYLOAD_BYTES) {
            return "it is too long for UDP";
        }
        return peer == null || peer.equals(datagram.address()) ? null : "the channel is connected to " + peer;
    }

    private void finishFirst(@Nullable Exception failure) {
        Outgoing done = queue.get(first++);
        doneBytes += done.weight();
        if (done.receipt != null) {
            var _ = failure == null ? done.receipt.complete(null) : done.receipt.completeExceptionally(failure);
        } else if (failure != null) {
            errors.accept(failure);
        }
    }
}
