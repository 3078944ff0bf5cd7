package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.codec.LengthField;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.PassingStage;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.DataOutputStream;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The stock codecs over real sockets. */
class FramingTest {
    @OnEveryIo
    void aLinePastTheLimitClosesThatChannelAloneAfterEarlierAnswers(Rig rig) throws Exception {
        var handlers = new ArrayDeque<>(List.of(new Echoer<String>(), new Echoer<String>()));
        var offender = handlers.getLast();
        var server = rig.serve(p -> p.add(Codecs.lines(8)).handle(handlers.remove()));
        var bystander = rig.connect(server);
        Wire.write(bystander, "hello\nhalf");
        assertThat(Wire.readLine(bystander)).isEqualTo("hello");

        try (var client = rig.connect(server)) {
            Wire.write(client, "12345678\n123456789\nlater\n");
            assertThat(Wire.readToEof(client)).isEqualTo("12345678\n");
        }
        assertThat(offender.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
        assertThat(offender.reason().message()).contains("maxLineBytes", "8");
        assertThat(offender.reason().unsent()).isFalse();
        Wire.write(bystander, "way\n");
        assertThat(Wire.readLine(bystander)).isEqualTo("halfway");
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryIo
    void anOversizedFrameDoesNotCostTheLargeAnswerBeforeIt(Rig rig) throws Exception {
        var handler = new Echoer<Bytes>();
        byte[] good = Packets.frame(Wire.random(200_000, 1));
        byte[] request = Packets.join(good, Packets.frame(new byte[Codecs.MAX_FRAME_BYTES + 1]));
        assertThat(Packets.exchange(rig, p -> p.add(Codecs.lengthPrefixed()).handle(handler), request))
                .isEqualTo(good);
        assertThat(handler.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
        assertThat(handler.reason().message()).contains("maxFrameBytes", "1048577");
    }

    @OnEveryIo
    void theVerdictAroundTheLimitIsTheSameAtEverySplit(Rig rig) throws Exception {
        int limit = 4;
        for (int size = limit - 1; size <= limit + 1; size++) {
            String body = "x".repeat(size);
            assertAtEverySplit(rig, () -> Codecs.lines(limit), Packets.text(body + "\n"), size <= limit);
            assertAtEverySplit(
                    rig,
                    () -> Codecs.lengthField(LengthField.of(4).maxFrameBytes(limit)),
                    Packets.frames(body),
                    size <= limit);
        }
    }

    @OnEveryIo
    void anOversizedPrefixFailsBeforeAnyOfItsBodyComes(Rig rig) throws Exception {
        var handler = new Echoer<Bytes>();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lengthPrefixed()).handle(handler)));
        new DataOutputStream(client.getOutputStream()).writeInt(Codecs.MAX_FRAME_BYTES + 1);
        assertThat(Wire.readToEof(client)).isEmpty();
        client.close();
        assertThat(handler.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
    }

    @OnEveryIo
    void eofInsideAFrameIsTruncationAndBetweenFramesIsNot(Rig rig) throws Exception {
        byte[] good = Packets.frames("whole");
        for (byte[] rest : new byte[][] {{}, {0, 0}, {0, 0, 0, 2}, {0, 0, 0, 2, 'x'}}) {
            var handler = new Echoer<Bytes>();
            Initializer server = p -> p.add(Codecs.lengthPrefixed()).handle(handler);
            assertThat(Packets.exchange(rig, server, Packets.join(good, rest))).isEqualTo(good);
            assertThat(handler.reason().kind()).isEqualTo(rest.length == 0 ? Kind.PEER_CLOSED : Kind.TRUNCATED);
        }
    }

    @OnEveryIo
    void aHandlerCanAnswerBadInputButNotKeepTheChannelOpen(Rig rig) throws Exception {
        var handler = new Echoer<String>() {
            @Override
            public void onError(Channel<String> channel, Exception cause) {
                channel.write("too long");
            }
        };
        assertThat(Packets.exchange(rig, p -> p.add(Codecs.lines(3)).handle(handler), "a\nbbbb\nc\n"))
                .isEqualTo("a\ntoo long\n");
        assertThat(handler.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
    }

    @OnEveryIo
    void aStageThatTakesTheErrorCannotHideThatTheCodecHasGivenUp(Rig rig) throws Exception {
        var handler = new Echoer<String>();
        var forgiving = new PassingStage<String, String>() {
            @Override
            public void onError(Channel<String> channel, Exception cause) {
                channel.write("too long");
            }
        };
        assertThat(Packets.exchange(
                        rig, p -> p.add(Codecs.lines(3)).add(forgiving).handle(handler), "a\nbbbb\nc\n"))
                .isEqualTo("a\ntoo long\n");
        assertThat(handler.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
    }

    @OnEveryIo
    void largeFramesMixedWithSmallOnesComeBackIntact(Rig rig) throws Exception {
        byte[] request = Packets.join(IntStream.of(1, 1 << 20, 0, 16_383, 16_384, 3, 65_536, 262_145, 7, 20_000, 0)
                .mapToObj(size -> Packets.frame(Wire.random(size, size)))
                .toArray(byte[][]::new));
        var handler = new Echoer<Bytes>();
        assertThat(Packets.exchange(rig, p -> p.add(Codecs.lengthPrefixed()).handle(handler), request))
                .isEqualTo(request);
        assertThat(handler.messages).hasSize(11);
    }

    private static <T> void assertAtEverySplit(Rig rig, Supplier<Codec<T, T>> codec, byte[] wire, boolean fits)
            throws Exception {
        for (int split = 1; split < wire.length; split++) {
            var handler = new Echoer<T>();
            var client = rig.connect(rig.serve(p -> p.add(codec.get()).handle(handler)));
            handler.channel();
            client.getOutputStream().write(wire, 0, split);
            OffLoop.letLoopSettle(rig);
            assertThat(Packets.exchange(client, Arrays.copyOfRange(wire, split, wire.length)))
                    .as("the answer with a split at %d", split)
                    .isEqualTo(fits ? wire : new byte[0]);
            assertThat(handler.reason().kind()).isEqualTo(fits ? Kind.PEER_CLOSED : Kind.LIMIT_EXCEEDED);
        }
    }
}
