package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Codec;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Rig;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** Protobuf and Jackson messages pass through a pipeline without a cast or an array in between. */
class SerialisersTest {
    private static final JsonMapper JSON = new JsonMapper();
    private static final List<Order> ORDERS =
            List.of(new Order("tea", 2), new Order("é".repeat(40_000), 1), new Order("", 0));
    private static final List<Struct> STRUCTS =
            List.of(struct("tea"), Struct.getDefaultInstance(), struct("é".repeat(40_000)));

    record Order(String item, int count) {}

    /** Parses from the channel's input and serialises into its output, filling in the length afterwards. */
    private abstract static class InPlace<T> extends Codec<T, T> {
        abstract T read(InputStream in) throws IOException;

        abstract void write(T message, OutputStream out) throws IOException;

        @Override
        protected T decode(Buffer in) throws IOException {
            if (in.size() < 4 || in.size() - 4 < in.getInt(0)) {
                return null;
            }
            try (var body = in.inputStream(in.readInt())) {
                return read(body);
            }
        }

        @Override
        protected void encode(T message, Buffer out) throws IOException {
            int start = out.size();
            write(message, out.writeInt(0).outputStream());
            out.setInt(start, out.size() - start - 4);
        }
    }

    @OnEveryTransport
    void protobufIsReadAndWrittenInPlace(Rig rig) throws Exception {
        var codec = new InPlace<Struct>() {
            @Override
            Struct read(InputStream in) throws IOException {
                return Struct.parseFrom(in);
            }

            @Override
            void write(Struct message, OutputStream out) throws IOException {
                message.writeTo(out);
            }
        };
        byte[] wire = Packets.join(
                STRUCTS.stream().map(Struct::toByteArray).map(Packets::frame).toArray(byte[][]::new));
        assertCarries(rig, p -> p.add(codec), STRUCTS, wire);
    }

    @OnEveryTransport
    void jsonIsReadAndWrittenInPlace(Rig rig) throws Exception {
        var codec = new InPlace<Order>() {
            @Override
            Order read(InputStream in) {
                return JSON.readValue(in, Order.class);
            }

            @Override
            void write(Order message, OutputStream out) {
                JSON.writeValue(out, message);
            }
        };
        assertCarries(rig, p -> p.add(codec), ORDERS, framedOrders());
    }

    @OnEveryTransport
    void theVarintCodecAndMapSpeakProtobufsDelimitedFormat(Rig rig) throws Exception {
        var wire = new ByteArrayOutputStream();
        for (Struct struct : STRUCTS) {
            struct.writeDelimitedTo(wire);
        }
        assertCarries(
                rig,
                p -> p.add(Codecs.varintPrefixed())
                        .map(frame -> Struct.parseFrom(frame.asByteBuffer()), struct -> Bytes.from(struct::writeTo)),
                STRUCTS,
                wire.toByteArray());
    }

    @OnEveryTransport
    void theLengthCodecAndMapCarryJson(Rig rig) throws Exception {
        assertCarries(
                rig,
                p -> p.add(Codecs.lengthPrefixed())
                        .map(
                                frame -> JSON.readValue(frame.inputStream(), Order.class),
                                order -> Bytes.from(out -> JSON.writeValue(out, order))),
                ORDERS,
                framedOrders());
    }

    private static <T> void assertCarries(
            Rig rig,
            ChannelPipeline.Converter<ChannelPipeline<Buffer, Payload>, ChannelPipeline<T, T>> stages,
            List<T> messages,
            byte[] wire)
            throws Exception {
        var handler = new Echoer<T>();
        assertThat(Packets.exchange(rig, p -> stages.convert(p).handle(handler), wire))
                .isEqualTo(wire);
        assertThat(handler.messages).containsExactlyElementsOf(messages);
    }

    private static byte[] framedOrders() {
        return Packets.frames(ORDERS.stream().map(JSON::writeValueAsString).toArray(String[]::new));
    }

    private static Struct struct(String item) {
        return Struct.newBuilder()
                .putFields("item", Value.newBuilder().setStringValue(item).build())
                .build();
    }
}
