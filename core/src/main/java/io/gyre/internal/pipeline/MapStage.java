package io.gyre.internal.pipeline;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline.Converter;
import io.gyre.channel.Stage;
import java.util.Objects;

/** Converts messages, one for one. */
public final class MapStage<I, O, I2, O2> extends Stage<I, O, I2, O2> {
    private final Converter<I, I2> decode;
    private final Converter<O2, O> encode;

    public MapStage(Converter<I, I2> decode, Converter<O2, O> encode) {
        this.decode = Objects.requireNonNull(decode, "decode");
        this.encode = Objects.requireNonNull(encode, "encode");
    }

    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        I2 decoded = Objects.requireNonNull(decode.convert(message), "the decoding function of map returned null");
        next().onRead(this, decoded);
    }

    @Override
    protected void onWrite(Channel<O> channel, O2 message) throws Exception {
        channel.write(encode.convert(message));
    }
}
