package io.gyre.codec;

import static io.gyre.codec.Samples.assertAtEverySplit;
import static io.gyre.codec.Samples.filler;
import static io.gyre.codec.Samples.hex;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.CodecDriver;
import io.gyre.codec.Codecs.LineEnd;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;

class LinesTest {
    @Test
    void eitherEndingIsReadAndALoneCarriageReturnIsText() throws Exception {
        assertAtEverySplit(
                Codecs::lines, Bytes.of("a\nb\r\n\n\r\nc\rd\ne\r\r\n"), List.of("a", "b", "", "", "c\rd", "e\r"), null);
    }

    @Test
    void theChosenEndingIsWritten() throws Exception {
        assertThat(new CodecDriver<>(Codecs.lines()).encode("a")).isEqualTo(Bytes.of("a\n"));
        assertThat(new CodecDriver<>(Codecs.lines(UTF_8, LineEnd.CRLF, 9)).encode("a"))
                .isEqualTo(Bytes.of("a\r\n"));
    }

    @Test
    void awkwardTextSurvivesARoundTrip() throws Exception {
        var lines = List.of("ends with\r", "\r", "é€😀", Character.toString(0xfffd), "\0");
        assertAtEverySplit(Codecs::lines, new CodecDriver<>(Codecs.lines()).encode(lines), lines, null);
    }

    @Test
    void otherCharsetsAreReadAndWritten() throws Exception {
        Charset japanese = Charset.forName("Shift_JIS");
        assertAtEverySplit(() -> lines(ISO_8859_1), hex("e9 ff 0a"), List.of("éÿ"), null);
        assertAtEverySplit(() -> lines(japanese), hex("93fa 967b 0d0a"), List.of("日本"), null);
        assertThat(new CodecDriver<>(lines(japanese)).encode("日本")).isEqualTo(hex("93fa 967b 0a"));
    }

    @Test
    void aCharsetWithOtherLineEndingsIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> lines(UTF_16LE)).withMessageContaining("UTF-16LE");
    }

    @Test
    void bytesThatAreNotTextAreBadInput() throws Exception {
        for (String bad : List.of("ff", "c3", "c080", "eda080", "efbfbd ff")) {
            assertAtEverySplit(Codecs::lines, hex("61 0a" + bad + "0a 62 0a"), List.of("a"), Kind.BAD_INPUT);
        }
        assertAtEverySplit(() -> lines(US_ASCII), hex("e9 0a"), List.of(), Kind.BAD_INPUT);
    }

    @Test
    void theLimitCountsBytesAndACarriageReturnThatEndsNothing() throws Exception {
        assertAtEverySplit(() -> Codecs.lines(3), Bytes.of("€\néé\n"), List.of("€"), Kind.LIMIT_EXCEEDED);
        assertAtEverySplit(() -> Codecs.lines(3), Bytes.of("abc\r\r\n"), List.of(), Kind.LIMIT_EXCEEDED);
    }

    @Test
    void aLineFailsAsSoonAsItPassesTheDefaultLimit() throws Exception {
        var driver = new CodecDriver<>(Codecs.lines());
        assertThat(driver.feed(filler(64 * 1024)).verdict()).isNull();
        assertThat(driver.feed(filler(1)).verdict()).isEqualTo(Kind.LIMIT_EXCEEDED);
    }

    @Test
    void aMaximalLineThatTricklesInIsSearchedOnlyOnce() throws Exception {
        // Counts no time: a line feed planted among bytes already searched is found only by searching them again.
        var driver = new CodecDriver<>(Codecs.lines()).trickle(filler(10));
        driver.unread().setByte(5, '\n');
        driver.trickle(filler(Codecs.MAX_LINE_BYTES - 10)).trickle(Bytes.of("\r\n"));
        assertThat(driver.messages).extracting(String::length).containsExactly(Codecs.MAX_LINE_BYTES);
    }

    @Test
    void aLineWithALineFeedIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CodecDriver<>(Codecs.lines()).encode("ab\nc"))
                .withMessageContaining("index 2");
    }

    @Test
    void aCharacterThatTheCharsetLacksIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CodecDriver<>(lines(ISO_8859_1)).encode("€"))
                .withMessageContaining("ISO-8859-1");
    }

    @Test
    void halfASurrogatePairIsRefusedAndNotSentAsAQuestionMark() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CodecDriver<>(Codecs.lines()).encode("a😀".substring(0, 2)));
    }

    private static Codec<String, String> lines(Charset charset) {
        return Codecs.lines(charset, LineEnd.LF, 100);
    }
}
