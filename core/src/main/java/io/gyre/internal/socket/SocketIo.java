package io.gyre.internal.socket;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.channel.PeerCredentials;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.spi.stream.ChannelIo;
import io.gyre.spi.stream.SegmentQueue;
import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A socket as a channel's {@link ChannelIo}: it paces sends to what the kernel takes, and can move between loops. */
public final class SocketIo implements ChannelIo, Stream.Events {
    private static final int MIN_FORWARD_BYTES = 8 * 1024;
    private static final int BYTES_PER_TURN = 1024 * 1024;

    /** A shorter offer saves nothing; and opening a file takes about as long as sending this much. */
    private static final int MIN_OFFER_BYTES = 16 * 1024;

    /** What the kernel is doing with the front of the queue. */
    private enum Flow {
        READY,
        PENDING,
        BLOCKED,
        FAILED
    }

    private final Socket socket;

    @SuppressWarnings("NullAway.Init") // these three are set when it is attached
    private Reactor reactor;

    @SuppressWarnings("NullAway.Init")
    private ChannelIo.Events events;

    @SuppressWarnings("NullAway.Init")
    private Stream stream;

    private Flow flow = Flow.READY;

    /** The length of the last send, or as much of it as the kernel took. */
    private int offeredBytes;

    private boolean wasRefused;

    public SocketIo(Socket socket) {
        this.socket = socket;
    }

    @Override
    public SocketAddress localAddress() {
        return socket.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return socket.remoteAddress();
    }

    @Override
    public @Nullable PeerCredentials peerCredentials() {
        return socket.peerCredentials();
    }

    @Override
    public void attach(EventLoop loop, ChannelIo.Events channel) throws IOException {

        reactor = Reactor.of(loop);
        events = channel;
        stream = reactor.transport.attach(socket, this);
        flow = flow == Flow.FAILED ? flow : Flow.READY;
    }

    @Override
    public void resumeReading() {
        stream.resumeReceiving();
    }

    /** The kernel reports room only when there is plenty, and a slow reader makes little. */
    @Override
    public void poll() {
        stream.poll();
        onSendable();
    }

    @Override
    public void send(SegmentQueue queue) {
        for (int share = BYTES_PER_TURN; flow == Flow.READY && queue.size() > 0; ) {
            try {
                if (share <= 0 || !queue.isReady()) {
                    events.onSendable();
                    return;
                }
                OpenFile file = queue.frontFile();
                int count = file != null ? sendFile(queue, file) : sendMemory(queue);
                share -= Math.max(offeredBytes, MIN_OFFER_BYTES);
                if (count != Stream.PENDING) {
                    onSent(count);
                }
            } catch (IOException e) {
                onSendFailed(e);
            }
        }
    }

    private int sendFile(SegmentQueue queue, OpenFile file) throws IOException {
        offer(queue, queue.frontBytes(BYTES_PER_TURN));
        return stream.transfer(file, queue.filePosition(), offeredBytes);
    }

    private int sendMemory(SegmentQueue queue) throws IOException {
        int ahead = queue.size() >= SegmentQueue.RUN_BYTES && stream.sendsInPlace()
                ? queue.bytesBeforeRun()
                : Stream.MAX_SEND_BYTES;
        if (ahead == 0) {
            ByteBuffer run = queue.frontRun(BYTES_PER_TURN);
            return stream.sendInPlace(run, queue.hasBacklog(), offer(queue, run.remaining()));
        }
        // After a short send, most of a long offer would be copied only to be refused.
        int most = wasRefused
                ? Math.clamp(2L * offeredBytes, MIN_OFFER_BYTES, Stream.MAX_SEND_BYTES)
                : Stream.MAX_SEND_BYTES;
        boolean more = offer(queue, queue.frontBytes(Math.min(ahead, most)));
        return stream.send(queue, offeredBytes, more);
    }

    /** Returns whether more is queued. */
    private boolean offer(SegmentQueue queue, int bytes) {
        boolean more = bytes < queue.size();
        offeredBytes = bytes;
        wasRefused &= more;
        flow = Flow.PENDING;
        return more;
    }

    /** What has been copied to the heap already joins the queue, which goes first. */
    @Override
    public void forward(SegmentQueue queue, Buffer input, int most) {
        int copied = BUFFERS.sizeOnHeap(input);
        int lent = Math.min(input.size(), most) - copied;
        if (lent <= MIN_FORWARD_BYTES || flow != Flow.READY || queue.hasBacklog() || queue.size() + copied > lent) {
            return;
        }
        try {
            queue.tail().write(input, copied);
            int head = (int) queue.size();
            onPassed(BUFFERS.offerLent(input, (memory, offset, _) -> {
                int count = stream.forward(queue, head, memory, offset, lent);
                if (head > 0) {
                    offer(queue, head);
                    onSent(Math.min(count, head));
                }
                return Math.max(0, count - head);
            }));
        } catch (IOException e) {
            onSendFailed(e);
        }
    }

    /** Bytes that were never queued have been sent. */
    private void onPassed(int count) {
        reactor.meters.bytesWritten += count;
        events.onSent(0, false);
    }

    @Override
    public Stream.@Nullable Splice splice() {
        Shortcut shortcut = events.shortcut();
        return shortcut != null && shortcut.target() instanceof SocketIo to && to.flow == Flow.READY
                ? new Splice(shortcut, to)
                : null;
    }

    private record Splice(Shortcut shortcut, SocketIo to) implements Stream.Splice {
        @Override
        public Stream target() {
            return to.stream;
        }

        @Override
        public int maxBytes() {
            return shortcut.maxBytes();
        }

        @Override
        public void onSpliced(int count, @Nullable IOException targetsFailure) {
            if (targetsFailure != null) {
                to.onSendFailed(targetsFailure);
            } else if (count > 0) {
                to.reactor.meters.bytesRead += count;
                to.onPassed(count);
                shortcut.onPassed(count);
            }
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        stream.shutdownOutput();
    }

    @Override
    public long undeliveredBytes() {
        return stream.undeliveredBytes();
    }

    @Override
    public boolean confirmsDelivery() {
        return stream.confirmsDelivery();
    }

    @Override
    public boolean detach(boolean closing) {
        // A send that is under way may yet be cut short, and must then ask nothing more of the stream.
        flow = flow == Flow.PENDING ? Flow.BLOCKED : flow;
        return stream.detach(closing);
    }

    @Override
    public void close(boolean reset) {
        if (reset) {
            socket.reset();
        } else if (reactor != null && reactor.inLoop() && !reactor.isEvicting()) {
            reactor.transport.discard(socket);
        } else {
            socket.close();
        }
    }

    @Override
    public int onReadable() {
        return events.onReadable();
    }

    @Override
    public void onReceived(ByteBuffer memory, int offset, int length) {
        reactor.meters.bytesRead += length;
        events.onReceived(memory, offset, length);
    }

    @Override
    public void onEndOfInput() {
        events.onEndOfInput(null);
    }

    @Override
    public void onReceiveFailed(IOException cause) {
        events.onEndOfInput(cause);
    }

    @Override
    public void onSent(int count) {
        boolean blocked = count < offeredBytes;
        if (flow == Flow.PENDING) {
            flow = blocked ? Flow.BLOCKED : Flow.READY;
            if (blocked) {
                stream.awaitSendable();
            }
        }
        wasRefused |= blocked;
        offeredBytes = count;
        reactor.meters.bytesWritten += count;
        events.onSent(count, blocked);
    }

    @Override
    public void onSendFailed(IOException cause) {
        flow = Flow.FAILED;
        events.onSendFailed(cause);
    }

    @Override
    public void onSendable() {
        if (flow == Flow.BLOCKED) {
            flow = Flow.READY;
            events.onSendable();
        }
    }

    @Override
    public void onDetached() {
        events.onDetached();
    }
}
