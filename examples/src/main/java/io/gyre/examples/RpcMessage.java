package io.gyre.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ChannelPipeline;
import io.gyre.codec.Codecs;

/** A request or its reply in the RPC examples. On the wire it is a frame with an eight-byte id and then text. */
record RpcMessage(long id, String text) {
    static ChannelPipeline<RpcMessage, RpcMessage> stages(ChannelPipeline<Buffer, Payload> pipeline) {
        return pipeline.add(Codecs.lengthPrefixed()).map(RpcMessage::decode, RpcMessage::encode);
    }

    private static RpcMessage decode(Bytes frame) throws BadInputException {
        if (frame.size() < Long.BYTES) {
            throw new BadInputException("a frame of " + frame.size() + " bytes is too short to have an id");
        }
        return new RpcMessage(
                frame.asByteBuffer().getLong(),
                frame.slice(Long.BYTES, frame.size()).text());
    }

    private Bytes encode() {
        Buffer frame = new Buffer().writeLong(id).writeString(text, UTF_8);
        return frame.readBytes(frame.size());
    }
}
