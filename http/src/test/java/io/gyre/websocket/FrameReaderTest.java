package io.gyre.websocket;

import static io.gyre.websocket.Frames.deflated;
import static io.gyre.websocket.Frames.frame;
import static io.gyre.websocket.Frames.hex;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.testkit.CodecVerifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The frame decoder, with its input cut at every position. */
class FrameReaderTest {
    private static final int LIMIT = 400;
    private static final int[] CHARACTERS = {'a', 0, 0xe9, 0x20ac, 0xd7ff, 0xfffd, 0x1f600, 0x10ffff};

    private final CodecVerifier<Message, Message> server = verifier(true, LIMIT);

    @Test
    void randomConversationsComeOutAsTheyWentIn() {
        for (int seed = 0; seed < 150; seed++) {
            var expected = new ArrayList<Message>();
            Bytes wire = conversation(new Random(seed), expected);
            var decoded = server.decodeAtEverySplit(wire);
            assertThat(decoded.failure()).as("seed %d", seed).isNull();
            assertThat(decoded.messages()).as("seed %d", seed).isEqualTo(expected);
        }
    }

    @Test
    void damagedConversationsGetOneVerdictInBoundedMemory() {
        var verdicts = new HashSet<Kind>();
        for (int seed = 0; seed < 300; seed++) {
            var random = new Random(seed);
            byte[] wire = conversation(random, new ArrayList<>()).toArray();
            wire[random.nextInt(random.nextBoolean() ? 4 : wire.length)] ^= (byte) (1 << random.nextInt(8));
            var decoded = server.decodeAtEverySplit(Bytes.copyOf(wire));
            assertThat(decoded.peakHeldBytes()).as("seed %d", seed).isLessThan(LIMIT + 140);
            verdicts.add(decoded.verdict());
        }
        assertThat(verdicts).contains(null, Kind.BAD_INPUT, Kind.LIMIT_EXCEEDED);
    }

    @Test
    void theLimitCoversWholeFragmentedAndInflatedMessages() {
        Bytes most = Bytes.copyOf(new byte[LIMIT]);
        Bytes more = Bytes.copyOf(new byte[LIMIT + 1]);
        var fragments = new Buffer().write(frame(0x02, most)).write(frame(0x80, hex("00")));
        server.decodes(frame(0x82, most), List.of(Message.binary(most)))
                .decodes(frame(0xc2, deflated(most)), List.of(Message.binary(most)))
                .refuses(frame(0x82, more).slice(0, 8), Kind.LIMIT_EXCEEDED)
                .refuses(fragments.readBytes(fragments.size()), Kind.LIMIT_EXCEEDED)
                .refuses(frame(0xc2, deflated(more)), Kind.LIMIT_EXCEEDED)
                .refuses(hex("82ff 7fffffffffffffff 00000000"), Kind.LIMIT_EXCEEDED)
                .refuses(hex("82ff 8000000000000000 00000000"), Kind.BAD_INPUT);
    }

    @Test
    void aLargeFrameIsUnmaskedWhereverItIsCutAndTakesMemoryOnlyAsItArrives() {
        byte[] noise = new byte[4099];
        new Random(1).nextBytes(noise);
        Bytes payload = Bytes.copyOf(noise);
        Bytes large = frame(0x82, payload);
        var wire = new Buffer().write(large).write(frame(0x89, hex("01"))).write(frame(0x82, payload, 0));
        verifier(true, noise.length)
                .decodes(
                        wire.readBytes(wire.size()),
                        List.of(Message.binary(payload), new Message.Ping(hex("01")), Message.binary(payload)));
        verifier(true, noise.length - 1).refuses(large, Kind.LIMIT_EXCEEDED);
        var roomy = verifier(true, Integer.MAX_VALUE);
        roomy.refuses(wire.write(frame(0x02, hex("01"))).write(large).readBytes(wire.size()), Kind.BAD_INPUT);
        assertThat(roomy.decode(hex("82ff 000000007fffffff 01020304 aabbcc")).peakHeldBytes())
                .isBetween(3L, 24L);
    }

    @Test
    void eachSideRefusesFramesMaskedLikeItsOwn() {
        server.refuses(hex("8100"), Kind.BAD_INPUT);
        verifier(false, LIMIT).refuses(frame(0x81, Bytes.EMPTY), Kind.BAD_INPUT);
    }

    @Test
    void storedFinalAndEmptyBlocksInflateAndJunkDoesNot() {
        var hello = List.of(Message.text("Hello"));
        verifier(false, LIMIT)
                .decodes(hex("c10b 000500faff48656c6c6f00"), hello)
                .decodes(hex("c108 f348cdc9c9070000"), hello)
                .decodes(hex("c101 00"), List.of(Message.text("")))
                .decodes(hex("c10f f348cdc9c90700 f348cdc9c9070000"), List.of(Message.text("HelloHello")))
                .refuses(hex("c104 f248cdc9"), Kind.BAD_INPUT)
                .refuses(hex("c107 000a00f5ff4865"), Kind.BAD_INPUT)
                .refuses(hex("c102 ffff"), Kind.BAD_INPUT)
                .refuses(hex("c900"), Kind.BAD_INPUT);
        server.refuses(frame(0xc1, deflated(hex("c3"))), Kind.BAD_INPUT);
    }

    @Test
    void whatEitherSideWritesTheOtherReadsAtEveryLengthThatChangesTheHeader() {
        for (boolean isClient : List.of(true, false)) {
            for (int frameBytes : List.of(1000, Integer.MAX_VALUE)) {
                List<Message> messages = new ArrayList<>(List.of(Message.text("€".repeat(500)), Message.Ping.EMPTY));
                for (int size : List.of(0, 125, 126, 65_535, 65_536)) {
                    byte[] noise = new byte[size];
                    new Random(size).nextBytes(noise);
                    messages.add(Message.binary(Bytes.copyOf(noise)));
                }
                Bytes wire = CodecVerifier.of(() ->
                                WebSocket.DEFAULT.maxFrameBytes(frameBytes).codec(isClient, true, true))
                        .encode(messages);
                assertThat(wire.get(0)).as("compressed text").isEqualTo((byte) 0xc1);
                assertThat(verifier(isClient, 65_536).decode(wire).messages()).isEqualTo(messages);
            }
        }
    }

    private static Bytes conversation(Random random, List<Message> expected) {
        var wire = new Buffer();
        for (int count = 1 + random.nextInt(3); count > 0; count--) {
            var text = new StringBuilder();
            random.ints(random.nextInt(70), 0, CHARACTERS.length).forEach(i -> text.appendCodePoint(CHARACTERS[i]));
            Bytes bytes = Bytes.of(text.toString());
            boolean isText = random.nextBoolean();
            boolean compressed = random.nextBoolean();
            Bytes rest = compressed ? deflated(bytes) : bytes;
            int first = (isText ? 1 : 2) | (compressed ? 0x40 : 0);
            for (; random.nextBoolean(); first = 0) {
                int cut = random.nextInt(rest.size() + 1);
                wire.write(frame(first, rest.slice(0, cut), random.nextInt()));
                rest = rest.slice(cut, rest.size());
                if (random.nextBoolean()) {
                    Bytes ping = bytes.slice(0, Math.min(bytes.size(), random.nextInt(126)));
                    wire.write(frame(0x89, ping, random.nextInt()));
                    expected.add(new Message.Ping(ping));
                }
            }
            wire.write(frame(0x80 | first, rest, random.nextInt()));
            expected.add(isText ? Message.text(text.toString()) : Message.binary(bytes));
        }
        return wire.readBytes(wire.size());
    }

    /** The real codec answers control frames, which needs a channel; this one shows them. */
    private static CodecVerifier<Message, Message> verifier(boolean masked, int limit) {
        return CodecVerifier.of(() -> new Codec<Message, Message>() {
            private final FrameReader reader = new FrameReader(masked, true, limit);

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
            protected void encode(Message message, Buffer out) {
                throw new UnsupportedOperationException();
            }
        });
    }
}
