package io.gyre.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Codec;
import io.gyre.codec.Codecs;

/**
 * A client's codec. Each direction changes between lines and frames after a message that begins with {@link #SWITCH}; a
 * server does the same by upgrading.
 */
final class Framing extends Codec<String, String> {
    static final String SWITCH = "!";

    private boolean readsFrames;
    private boolean writesFrames;

    static ChannelPipeline<String, String> stock(ChannelPipeline<Buffer, Payload> pipeline, boolean frames) {
        return frames
                ? pipeline.add(Codecs.lengthPrefixed()).map(Bytes::text, (String text) -> Bytes.of(text))
                : pipeline.add(Codecs.lines());
    }

    @Override
    protected String decode(Buffer in) {
        int length = !readsFrames ? in.indexOf((byte) '\n', 0, in.size()) : in.size() < 4 ? -1 : in.getInt(0);
        if (length < 0 || (readsFrames && in.size() - 4 < length)) {
            return null;
        }
        String message = in.skip(readsFrames ? 4 : 0).readString(length, UTF_8);
        in.skip(readsFrames ? 0 : 1);
        readsFrames ^= message.startsWith(SWITCH);
        return message;
    }

    @Override
    protected void encode(String message, Buffer out) {
        if (writesFrames) {
            out.writeInt(message.length()).writeString(message, UTF_8);
        } else {
            out.writeString(message, UTF_8).writeByte('\n');
        }
        writesFrames ^= message.startsWith(SWITCH);
    }
}
