package io.gyre.contract.pipeline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.XorStage;
import java.io.IOException;
import java.net.Socket;

/** Stages from bytes to bytes that a user writes. */
class ByteStageTest {
    /** Changes nothing, decodes one byte per call, and throws at a '!' in either direction. */
    private static final class Stepping extends ByteStage {
        @Override
        protected void decode(Buffer in, Buffer out) throws BadInputException {
            if (!in.isEmpty()) {
                if (in.getByte(0) == '!') {
                    throw new BadInputException("corrupt");
                }
                out.write(in, 1);
            }
        }

        @Override
        protected void encode(Buffer in, Buffer out) throws IOException {
            Bytes batch = in.readBytes(in.size());
            if (batch.text().contains("!")) {
                throw new IOException("cannot encode");
            }
            out.write(batch);
        }
    }

    @OnEveryIo
    void aByteStageTransformsBothDirectionsOfLargeAndSmallFrames(Rig rig) throws Exception {
        byte[] plain = Packets.join(Packets.frames("a"), Packets.frame(Wire.random(300_000, 1)), Packets.frames("b"));
        byte[] request = new XorStage.Keystream().apply(plain);
        var handler = new Echoer<Bytes>();
        Initializer server =
                p -> p.add(new XorStage()).add(Codecs.lengthPrefixed()).handle(handler);
        assertThat(Packets.exchange(rig, server, request)).isEqualTo(request);
        assertThat(handler.messages).extracting(Bytes::size).containsExactly(1, 300_000, 1);
    }

    @OnEveryIo
    void nothingIsPassedUpBeforeAHandshakeHasEnded(Rig rig) throws Exception {
        var unfinished = new ByteStage() {
            @Override
            protected boolean beginHandshake() {
                return true;
            }

            @Override
            protected void decode(Buffer in, Buffer out) {
                out.write(in);
            }

            @Override
            protected void encode(Buffer in, Buffer out) {
                out.write(in);
            }
        };
        var handler = new Echoer<String>();
        Socket client =
                rig.connect(rig.serve(p -> p.add(unfinished).add(Codecs.lines()).handle(handler)));
        Wire.write(client, "early\n");
        client.shutdownOutput();
        assertThat(handler.reason().kind()).isEqualTo(Kind.HANDSHAKE_FAILED);
        assertThat(handler.messages).isEmpty();
    }

    @OnEveryIo
    void truncationIsSeenThroughAByteStage(Rig rig) throws Exception {
        var handler = new Echoer<String>();
        byte[] request = new XorStage.Keystream().apply(Packets.text("a\nb"));
        byte[] answer = Packets.exchange(
                rig, p -> p.add(new XorStage()).add(Codecs.lines()).handle(handler), request);
        assertThat(new XorStage.Keystream().apply(answer)).asString(UTF_8).isEqualTo("a\n");
        assertThat(handler.reason().kind()).isEqualTo(Kind.TRUNCATED);
    }

    @OnEveryIo
    void badInputClosesTheChannelAfterEarlierAnswers(Rig rig) throws Exception {
        var handler = new Echoer<String>();
        assertThat(Packets.exchange(
                        rig, p -> p.add(new Stepping()).add(Codecs.lines()).handle(handler), "a\nb!\nc\n"))
                .isEqualTo("a\n");
        assertThat(handler.reason().kind()).isEqualTo(Kind.BAD_INPUT);
        assertThat(handler.reason().message()).isEqualTo("corrupt");
    }

    @OnEveryIo
    void decodingGoesOnAfterARawHandlerTakesItsOwnException(Rig rig) throws Exception {
        var handler = new Recorder<Buffer, Payload>() {
            @Override
            public void onRead(Channel<Payload> channel, Buffer in) {
                channel.write(Bytes.of("" + Integer.parseInt(in.readString(1, UTF_8))));
            }

            @Override
            public void onError(Channel<Payload> channel, Exception cause) {
                channel.write(Bytes.of("?"));
            }
        };
        assertThat(Packets.exchange(rig, p -> p.add(new Stepping()).handle(handler), "1x3x5x7"))
                .isEqualTo("1?3?5?7");
        assertThat(handler.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryIo
    void aBatchThatCannotBeEncodedEndsTheChannelWhateverItsSize(Rig rig) throws Exception {
        for (int size : new int[] {1, 100_000}) {
            var handler = new Recorder<String, String>() {
                @Override
                public void onEof(Channel<String> channel) {
                    channel.write("lost with its batch");
                    channel.send("!".repeat(size));
                    channel.write("after the gap");
                    channel.close();
                }
            };
            rig.connect(rig.serve(p -> p.add(new Stepping()).add(Codecs.lines()).handle(handler)))
                    .shutdownOutput();
            assertThat(handler.reason().kind()).as("with %d bytes", size).isEqualTo(Kind.ERROR);
            assertThat(handler.reason().unsent()).isTrue();
        }
    }
}
