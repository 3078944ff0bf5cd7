package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;

/** The package's frame reader, with control frames as messages, since answering them needs a channel. */
public final class AllFrames extends Codec<Message, Void> {
    private final FrameReader reader;

    public AllFrames(boolean masked, boolean compression, int maxMessageBytes) {
        reader = new FrameReader(masked, compression, maxMessageBytes);
    }

    @Override
    protected Message decode(Buffer in) throws BadInputException {
        try {
            return reader.read(in);
        } catch (Violation violation) {
            throw violation.asBadInput();
        }
    }

    @Override
    protected long keptBytes() {
        return reader.heldBytes();
    }

    @Override
    protected void encode(Void nothing, Buffer out) {
        throw new UnsupportedOperationException("it only decodes");
    }
}
