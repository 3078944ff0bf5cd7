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
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is particular to delimited, fixed-length and varint frames. */
class FramesTest {
    @Test
    void aFalseStartOfADelimiterDoesNotHideTheRealOne() throws Exception {
        assertAtEverySplit(
                () -> Codecs.delimited(Bytes.of("aab")), Bytes.of("aaabaabxabaaaab"), frames("a", "", "xabaa"), null);
    }

    @Test
    void delimitersThatOverlapAreTakenFromTheLeft() throws Exception {
        assertAtEverySplit(() -> Codecs.delimited(Bytes.of("aba")), Bytes.of("1ababa2aba"), frames("1", "ba2"), null);
    }

    @ParameterizedTest
    @CsvSource({"aba, 1aba2", "aba, 1ab", "aa, 1a", ";, ;"})
    void aFrameThatWouldBeCutShortByItsDelimiterIsRefused(String delimiter, String frame) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CodecDriver<>(Codecs.delimited(Bytes.of(delimiter))).encode(Bytes.of(frame)))
                .withMessageContaining("delimiter");
    }

    @Test
    void aDelimitedFrameThatTricklesInIsSearchedOnlyOnce() throws Exception {
        var driver = new CodecDriver<>(Codecs.delimited(Bytes.of(";"))).trickle(filler(10));
        driver.unread().setByte(5, ';');
        assertThat(driver.trickle(Bytes.of("x;")).messages).isEqualTo(frames("xxxxx;xxxxx"));
    }

    @Test
    void fixedLengthFramesAreCutBySizeAndARestIsTruncation() throws Exception {
        assertAtEverySplit(() -> Codecs.fixedLength(3), Bytes.of("abcdef"), frames("abc", "def"), null);
        assertAtEverySplit(() -> Codecs.fixedLength(3), Bytes.of("abcde"), frames("abc"), Kind.TRUNCATED);
    }

    @Test
    void onlyFramesOfTheFixedLengthAreWritten() throws Exception {
        var driver = new CodecDriver<>(Codecs.fixedLength(3));
        assertThat(driver.encode(frames("abc", "def"))).isEqualTo(Bytes.of("abcdef"));
        assertThatIllegalArgumentException().isThrownBy(() -> driver.encode(filler(2)));
        assertThatIllegalArgumentException().isThrownBy(() -> driver.encode(filler(4)));
    }

    @ParameterizedTest
    @CsvSource({"0, 00", "127, 7f", "128, 8001", "16383, ff7f", "16384, 808001", "1048576, 808040"})
    void aVarintHasSevenBitsToAByteLowestFirst(int size, String prefix) throws Exception {
        var driver = new CodecDriver<>(Codecs.varintPrefixed());
        Bytes wire = driver.encode(filler(size));
        assertThat(wire.slice(0, wire.size() - size)).isEqualTo(hex(prefix));
        assertThat(driver.feed(wire).messages).containsExactly(filler(size));
    }

    @ParameterizedTest
    @CsvSource({
        "818040, LIMIT_EXCEEDED",
        "ffffff, LIMIT_EXCEEDED",
        "8080808010, LIMIT_EXCEEDED",
        "8080808080, BAD_INPUT"
    })
    void anImpossibleVarintFailsBeforeAnyOfTheBodyComes(String prefix, Kind verdict) throws Exception {
        assertThat(new CodecDriver<>(Codecs.varintPrefixed()).feed(hex(prefix)).verdict())
                .isEqualTo(verdict);
    }

    @Test
    void settingsThatCannotWorkAreRefusedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Codecs.delimited(Bytes.EMPTY))
                .withMessageContaining("delimiter");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Codecs.fixedLength(0))
                .withMessageContaining("frameBytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Codecs.varintPrefixed(-1))
                .withMessageContaining("maxFrameBytes");
        assertThatIllegalArgumentException().isThrownBy(() -> LengthField.of(5)).withMessageContaining("fieldBytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LengthField.at(-1, 2))
                .withMessageContaining("offset");
    }

    private static List<Bytes> frames(String... texts) {
        return Stream.of(texts).map(Bytes::of).toList();
    }
}
