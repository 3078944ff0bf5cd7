package io.gyre.races;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.loop.EventLoop;
import io.gyre.loop.RacingLoop;
import io.gyre.spi.stream.ChannelIo;
import io.gyre.spi.stream.SegmentQueue;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** I/O whose peer takes all that is sent, and answers EOF with its own. It belongs to the loop. */
final class FakeIo implements ChannelIo {
    private static final InetSocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final RacingLoop loop;
    private final StringBuilder sent = new StringBuilder();
    private Events events;
    private boolean inputEnded;

    FakeIo(RacingLoop loop) {
        this.loop = loop;
    }

    /** Each part arrives in a turn of its own. */
    void peerSends(String... parts) {
        for (String part : parts) {
            loop.raise(() -> events.onReceived(US_ASCII.encode(part), 0, part.length()));
        }
    }

    void peerSendsEof() {
        if (!inputEnded) {
            inputEnded = true;
            loop.raise(() -> events.onEndOfInput(null));
        }
    }

    /** What the peer has received. */
    String sent() {
        return sent.toString();
    }

    @Override
    public void attach(EventLoop unused, Events channel) {
        events = channel;
    }

    @Override
    public void send(SegmentQueue queue) {
        int length = (int) queue.size();
        if (length > 0) {
            var copy = ByteBuffer.allocate(length);
            queue.copyTo(copy, 0, length);
            sent.append(US_ASCII.decode(copy));
            events.onSent(length, false);
        }
    }

    @Override
    public void shutdownOutput() {
        peerSendsEof();
    }

    @Override
    public long undeliveredBytes() {
        return 0;
    }

    @Override
    public boolean detach(boolean closing) {
        return true;
    }

    @Override
    public void resumeReading() {}

    @Override
    public void poll() {}

    @Override
    public InetSocketAddress localAddress() {
        return ADDRESS;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return ADDRESS;
    }

    @Override
    public void close(boolean reset) {}
}
