package io.gyre.codec;

import static io.gyre.codec.Samples.assertAtEverySplit;
import static io.gyre.codec.Samples.filler;
import static io.gyre.codec.Samples.hex;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.CodecDriver;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LengthFieldTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', textBlock = """
            # layout                        | offset | field | adjustment | strip | frame | written as
            the length is kept              | 0 | 2 |  0 | 0 | 0003 a1a2a3         | ffff a1a2a3
            the length is dropped           | 0 | 2 |  0 | 2 | 0003 a1a2a3         | a1a2a3
            the length counts itself        | 0 | 2 | -2 | 0 | 0005 a1a2a3         | 0000 a1a2a3
            it counts itself and is dropped | 0 | 4 | -4 | 4 | 00000007 a1a2a3     | a1a2a3
            a tag comes first               | 2 | 3 |  0 | 0 | 7788 000003 a1a2a3  | 7788 000000 a1a2a3
            an uncounted tag follows        | 0 | 3 |  2 | 0 | 000003 7788 a1a2a3  | 000000 7788 a1a2a3
            it lies between two tags        | 1 | 2 |  1 | 3 | 77 0003 88 a1a2a3   | 77 0000 88 a1a2a3
            it counts the tags and itself   | 1 | 2 | -3 | 3 | 77 0007 88 a1a2a3   | 77 0000 88 a1a2a3
            a later tag is dropped too      | 0 | 1 |  2 | 3 | 03 7788 a1a2a3      | 00 7788 a1a2a3
            nothing is left                 | 1 | 1 |  0 | 2 | 77 00               | 77 ff
            """)
    void aLayoutIsReadAndWritten(
            String name, int offset, int fieldBytes, int adjustment, int strip, String frame, String written)
            throws Exception {
        var layout = LengthField.at(offset, fieldBytes).adjustment(adjustment).strip(strip);
        Bytes message = hex(frame).slice(strip, hex(frame).size());
        assertAtEverySplit(() -> Codecs.lengthField(layout), hex(frame + frame), List.of(message, message), null);
        assertThat(driver(layout).encode(hex(written))).isEqualTo(hex(frame));
    }

    @ParameterizedTest
    @CsvSource({
        "1, 254, fe, fe",
        "2, 33022, 80fe, fe80",
        "3, 98558, 0180fe, fe8001",
        "4, 98558, 000180fe, fe800100",
        "8, 98558, 00000000000180fe, fe80010000000000"
    })
    void aFieldIsUnsignedInEitherOrder(int fieldBytes, int size, String big, String little) throws Exception {
        for (String prefix : List.of(big, little)) {
            var layout = LengthField.of(fieldBytes);
            var driver = driver(prefix.equals(big) ? layout : layout.littleEndian());
            Bytes wire = driver.encode(filler(size));
            assertThat(wire.slice(0, fieldBytes)).isEqualTo(hex(prefix));
            assertThat(driver.feed(wire).messages).containsExactly(filler(size));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "00100001, 1048577",
        "ffffff, 16777215",
        "ffffffff, 4294967295",
        "0000000100000001, 4294967297",
        "7fffffffffffffff, 9223372036854775807",
        "ffffffffffffffff, 18446744073709551615"
    })
    void anOversizedLengthFailsAtOnceAndIsNamed(String prefix, String announced) throws Exception {
        var driver = driver(LengthField.of(prefix.length() / 2)).feed(hex(prefix));
        assertThat(driver.verdict()).isEqualTo(Kind.LIMIT_EXCEEDED);
        assertThat(driver.failure.message()).contains(announced, "maxFrameBytes", "1048576");
    }

    @Test
    void aFrameShorterThanItsHeaderOrWhatIsStrippedIsBadInput() throws Exception {
        assertThat(driver(LengthField.of(2).adjustment(-2)).feed(hex("0001")).verdict())
                .isEqualTo(Kind.BAD_INPUT);
        assertThat(driver(LengthField.of(2).strip(4)).feed(hex("0001")).verdict())
                .isEqualTo(Kind.BAD_INPUT);
    }

    @Test
    void aMessageThatTheLayoutCannotCarryIsRefused() throws Exception {
        assertThat(driver(LengthField.of(1)).encode(filler(255)).get(0)).isEqualTo((byte) 255);
        assertRefuses(LengthField.of(1), 256);
        assertRefuses(LengthField.of(2).littleEndian(), 65_536);
        assertRefuses(LengthField.of(1).adjustment(-1), 255);
        assertRefuses(LengthField.of(8).adjustment(2), 1);
        assertRefuses(LengthField.at(2, 2), 3);
    }

    private static void assertRefuses(LengthField layout, int size) {
        assertThatIllegalArgumentException().isThrownBy(() -> driver(layout).encode(filler(size)));
    }

    private static CodecDriver<Bytes> driver(LengthField layout) {
        return new CodecDriver<>(Codecs.lengthField(layout));
    }
}
