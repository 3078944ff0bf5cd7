package io.gyre.loop;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.transport.OpenFile;
import io.gyre.transport.Socket;
import io.gyre.transport.Stream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** A socket whose peer takes all that is sent, and answers EOF with its own. It belongs to the loop. */
public final class FakeSocket implements Socket, Stream {
    private static final InetSocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final RacingLoop loop;
    private final StringBuilder sent = new StringBuilder();
    private Events events;
    private boolean inputEnded;

    public FakeSocket(RacingLoop loop) {
        this.loop = loop;
    }

    /** Each part arrives in a turn of its own. */
    public void peerSends(String... parts) {
        for (String part : parts) {
            loop.raise(() -> events.onReceived(US_ASCII.encode(part), 0, part.length()));
        }
    }

    public void peerSendsEof() {
        if (!inputEnded) {
            inputEnded = true;
            loop.raise(events::onEndOfInput);
        }
    }

    /** What the peer has received. */
    public String sent() {
        return sent.toString();
    }

    Stream attach(Events events) {
        this.events = events;
        return this;
    }

    @Override
    public int send(Source source, int length) {
        var copy = ByteBuffer.allocate(length);
        source.copyTo(copy, 0, length);
        return forward(copy, 0, length);
    }

    @Override
    public int forward(ByteBuffer received, int offset, int length) {
        sent.append(US_ASCII.decode(received.slice(offset, length)));
        return length;
    }

    @Override
    public int transfer(OpenFile file, long position, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void shutdownOutput() {
        peerSendsEof();
    }

    @Override
    public boolean detach(boolean closing) {
        return true;
    }

    @Override
    public void receive(int windowBytes) {}

    @Override
    public void awaitSendable() {}

    @Override
    public InetSocketAddress localAddress() {
        return ADDRESS;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return ADDRESS;
    }

    @Override
    public void close() {}

    @Override
    public void reset() {}
}
