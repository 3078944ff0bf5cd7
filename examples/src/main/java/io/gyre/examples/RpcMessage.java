package io.gyre.examples;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline;
import io.gyre.codec.Codecs;

/** A request or its reply in the RPC examples. On the wire it is a frame with an eight-byte id and then text. */
record RpcMessage(long id, String text) {
    static ChannelPipeline<RpcMessage, RpcMessage> stages(ChannelPipeline<Buffer, Payload> pipeline) {
        return pipeline.add(Codecs.lengthPrefixed()).add(Codecs.fields(RpcMessage::read, RpcMessage::write));
    }

    private static RpcMessage read(Buffer frame) {
        return new RpcMessage(frame.readLong(), frame.readString(frame.size()));
    }

    private void write(Buffer frame) {
        frame.writeLong(id).writeString(text);
    }
}
