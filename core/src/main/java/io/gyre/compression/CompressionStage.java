package io.gyre.compression;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import java.time.Duration;

/** One connection's two compressed streams. It belongs to the loop. */
final class CompressionStage extends ByteStage {
    /** A few bytes can inflate to gigabytes, so after this much the loop's other work has a turn. */
    private static final int BYTES_PER_TURN = 128 * 1024;

    /** zlib's state is below this. It is off the heap, and like that of TLS is bounded by the limit on connections. */
    private static final int UNCHARGED_BYTES = 48 * 1024;

    private final Encoder encoder;
    private final Decoder decoder;

    @SuppressWarnings("NullAway.Init") // set when it opens
    private Channel<Payload> below;

    private int inflatedBytes;
    private boolean hasRead;

    CompressionStage(Encoder encoder, Decoder decoder) {
        this.encoder = encoder;
        this.decoder = decoder;
    }

    @Override
    public void onOpen(Channel<Payload> channel) throws Exception {
        below = channel;
        super.onOpen(channel);
    }

    @Override
    protected void decode(Buffer in, Buffer out) throws BadInputException {
        hasRead |= !in.isEmpty();
        int unread = in.size();
        int before = out.size();
        decoder.decode(in, out);
        boolean idle = in.size() == unread && out.size() == before;
        inflatedBytes = idle ? 0 : inflatedBytes + out.size() - before;
        if (inflatedBytes >= BYTES_PER_TURN) {
            inflatedBytes = 0;
            below.pauseReading();
            setAlarm(Duration.ZERO);
        }
    }

    @Override
    protected void onAlarm(Channel<Payload> channel) {
        channel.resumeReading();
    }

    @Override
    protected void decodeLast(Buffer in) throws BadInputException {
        if (!in.isEmpty() || (hasRead && !decoder.isFinished())) {
            throw BadInputException.truncated("the input ended inside a compressed stream");
        }
    }

    @Override
    protected void encode(Buffer in, Buffer out) {
        if (!in.isEmpty()) {
            encoder.encode(in, out);
        }
    }

    @Override
    protected void onOutputEnd(Channel<Payload> channel) {
        var end = new Buffer();
        encoder.finish(new Buffer(), end);
        channel.write(end);
    }

    @Override
    protected long keptBytes() {
        long held = encoder.heldBytes() + decoder.heldBytes();
        return held > UNCHARGED_BYTES ? held : 0;
    }

    @Override
    public void onClose(Channel<Payload> channel, CloseReason reason) {
        encoder.close();
        decoder.close();
    }
}
