package io.gyre.codec;

import static io.gyre.codec.Samples.assertAtEverySplit;
import static io.gyre.codec.Samples.filler;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.CodecDriver;
import io.gyre.codec.Codecs.LineEnd;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What holds for each stock codec that has a limit. */
@ParameterizedClass(name = "{0}")
@MethodSource("framings")
class EveryCodecTest<T> {
    private static final int LIMIT = 128;

    record Framing<T>(String name, IntFunction<Codec<T, T>> withLimit, IntFunction<T> message, int mostBytes) {
        Codec<T, T> codec() {
            return withLimit.apply(LIMIT);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private final Framing<T> framing;

    EveryCodecTest(Framing<T> framing) {
        this.framing = framing;
    }

    static List<Framing<?>> framings() {
        int most = 60_000;
        List<Framing<?>> all = new ArrayList<>();
        for (LineEnd end : LineEnd.values()) {
            all.add(new Framing<>("lines, " + end, max -> Codecs.lines(UTF_8, end, max), "x"::repeat, most));
        }
        for (String delimiter : List.of(";", "<END>", "abab", "xxy")) {
            all.add(new Framing<>(
                    "delimiter " + delimiter,
                    max -> Codecs.delimited(Bytes.of(delimiter), max),
                    Samples::filler,
                    most));
        }
        for (int bytes : new int[] {1, 2, 3, 4, 8}) {
            for (var field :
                    List.of(LengthField.of(bytes), LengthField.of(bytes).littleEndian())) {
                all.add(new Framing<>(
                        bytes + "-byte length, " + field.order(),
                        max -> Codecs.lengthField(field.maxFrameBytes(max)),
                        Samples::filler,
                        bytes == 1 ? 255 : most));
            }
        }
        all.add(new Framing<>("varint", Codecs::varintPrefixed, Samples::filler, most));
        return all;
    }

    @Test
    void messagesUpToTheLimitAreReadAtEverySplit() throws Exception {
        List<T> messages = messages(LIMIT - 1, 0, LIMIT, 1);
        assertAtEverySplit(framing::codec, wire(messages), messages, null);
    }

    @Test
    void oneBytePastTheLimitFailsAtEverySplitAndKeepsEarlierMessages() throws Exception {
        Bytes wire = wire(messages(3, LIMIT + 1, 4));
        assertAtEverySplit(framing::codec, wire, messages(3), Kind.LIMIT_EXCEEDED);
        assertThat(new CodecDriver<>(framing.codec()).feed(wire).failure.message())
                .containsPattern("max(Line|Frame)Bytes")
                .contains("" + LIMIT);
    }

    @Test
    void eofAnywhereInsideAMessageIsTruncation() throws Exception {
        Bytes wire = wire(messages(2, LIMIT));
        for (int size = wire(messages(2)).size() + 1; size < wire.size(); size++) {
            var driver = new CodecDriver<>(framing.codec()).feed(wire.slice(0, size));
            assertThat(driver.verdict()).isNull();
            assertThat(driver.end().verdict()).as("EOF after %d bytes", size).isEqualTo(Kind.TRUNCATED);
            assertThat(driver.messages).isEqualTo(messages(2));
        }
    }

    @Test
    void eofWithoutInputIsClean() throws Exception {
        assertAtEverySplit(framing::codec, filler(0), List.of(), null);
    }

    @Test
    void largeAndSmallMessagesSurviveRandomChunking() throws Exception {
        var random = new Random(7);
        List<T> messages = messages(IntStream.range(0, 30)
                .map(i -> random.nextInt(i % 3 == 0 ? framing.mostBytes() : 40))
                .toArray());
        Bytes wire = wire(messages);
        var driver = new CodecDriver<>(framing.withLimit().apply(framing.mostBytes()));
        for (int at = 0, next; at < wire.size(); at = next) {
            next = Math.min(wire.size(), at + 1 + random.nextInt(3000));
            driver.feed(wire.slice(at, next));
        }
        assertThat(driver.end().messages).isEqualTo(messages);
        assertThat(driver.verdict()).isNull();
    }

    private List<T> messages(int... sizes) {
        return IntStream.of(sizes).mapToObj(framing.message()).toList();
    }

    private Bytes wire(List<T> messages) throws Exception {
        return new CodecDriver<>(framing.codec()).encode(messages);
    }
}
