package io.gyre.internal.socket;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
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
                // After a short send, most of a long offer would be copied only to be refused.
                offeredBytes = queue.frontBytes(
                        wasRefused && file == null
                                ? Math.clamp(2L * offeredBytes, MIN_OFFER_BYTES, Stream.MAX_SEND_BYTES)
                                : Stream.MAX_SEND_BYTES);
                share -= Math.max(offeredBytes, MIN_OFFER_BYTES);
                wasRefused &= offeredBytes < queue.size();
                flow = Flow.PENDING;
                int count = file == null
                        ? stream.send(queue, offeredBytes)
                        : stream.transfer(file, queue.filePosition(), offeredBytes);
                if (count != Stream.PENDING) {
                    onSent(count);
                }
            } catch (IOException e) {
                onSendFailed(e);
            }
        }
    }

    @Override
    public void forward(Buffer input) {
        if (input.size() > MIN_FORWARD_BYTES && flow == Flow.READY) {
            try {
                reactor.meters.bytesWritten += BUFFERS.offerLent(input, stream::forward);
                events.onSent(0, false);
            } catch (IOException e) {
                onSendFailed(e);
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
