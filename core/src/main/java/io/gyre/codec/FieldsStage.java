package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Stage;
import java.util.Objects;
import java.util.function.BiConsumer;

/** Reads a message's fields from a frame, and writes them to one. */
final class FieldsStage<I, O> extends Stage<Bytes, Bytes, I, O> {
    private final ChannelPipeline.Converter<Buffer, I> reader;
    private final BiConsumer<O, Buffer> writer;

    FieldsStage(ChannelPipeline.Converter<Buffer, I> reader, BiConsumer<O, Buffer> writer) {
        this.reader = reader;
        this.writer = writer;
    }

    @Override
    public void onRead(Channel<Bytes> channel, Bytes frame) throws Exception {
        I message;
        try {
            message = Objects.requireNonNull(
                    reader.convert(new Buffer().write(frame)), "the reader of fields returned null");
        } catch (IndexOutOfBoundsException e) {
            throw new BadInputException("a frame of " + frame.size() + " bytes is too short for its fields", e);
        }
        next().onRead(this, message);
    }

    @Override
    protected void onWrite(Channel<Bytes> channel, O message) {
        var frame = new Buffer();
        writer.accept(message, frame);
        channel.write(frame.readBytes(frame.size()));
    }
}
