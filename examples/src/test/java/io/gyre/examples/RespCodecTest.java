package io.gyre.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.testkit.CodecVerifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RespCodecTest {
    private final CodecVerifier<List<Bytes>, Reply> verifier = CodecVerifier.of(RespCodec::new);

    @Test
    void arraysAndTypedLinesAreReadAtEverySplit() {
        verifier.decodes(Bytes.of("*2\r\n$3\r\nGET\r\n$1\r\nk\r\n"), List.of(words("GET", "k")))
                .decodes(
                        Bytes.of("*0\r\n\r\n*2\r\n$0\r\n\r\n$4\r\n\r\n\0ÿ\r\nPING\n", ISO_8859_1),
                        List.of(words("", "\r\n\0ÿ"), words("PING")))
                .decodes(
                        Bytes.of(" SET\t\"a b\"  'c\"' \"\" it's\r\n"),
                        List.of(words("SET", "a b", "c\"", "", "it's")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "*\n",
                "*\r\n",
                "*x\r\n",
                "*-1\r\n",
                "*1\r\n\n",
                "*1\r\n:1\r\n",
                "*1\r\n$1\r\nab\r\n",
                "\"a\n",
                "'a'b\n"
            })
    void malformedInputIsRefused(String input) {
        verifier.refuses(Bytes.of(input), Kind.BAD_INPUT);
    }

    @Test
    void eofAnywhereInACommandIsTruncation() {
        Bytes command = Bytes.of("*2\r\n$3\r\nGET\r\n$0\r\n\r\n");
        for (int size = 1; size < command.size(); size++) {
            verifier.refuses(command.slice(0, size), Kind.TRUNCATED);
        }
    }

    @Test
    void eachLimitIsExactAndALengthIsRefusedBeforeItsBytesCome() {
        String afterOneByte = "*2\r\n$1\r\nx\r\n$";
        verifier.refuses(Bytes.of("*" + RespCodec.MAX_WORDS + "\r\n"), Kind.TRUNCATED)
                .refuses(Bytes.of("*" + (RespCodec.MAX_WORDS + 1) + "\r\n"), Kind.LIMIT_EXCEEDED)
                .refuses(Bytes.of(afterOneByte + (RespCodec.MAX_COMMAND_BYTES - 1) + "\r\n"), Kind.TRUNCATED)
                .refuses(Bytes.of(afterOneByte + RespCodec.MAX_COMMAND_BYTES + "\r\n"), Kind.LIMIT_EXCEEDED)
                .refuses(Bytes.of("*1\r\n$18446744073709551617\r\n"), Kind.LIMIT_EXCEEDED);
        String word = "x".repeat(RespCodec.MAX_LINE_BYTES - 1);
        assertThat(verifier.decode(Bytes.of(word + "\n"), word.length()).messages())
                .containsExactly(words(word));
        verifier.refuses(Bytes.of(word + "x\n"), Kind.LIMIT_EXCEEDED);
    }

    @Test
    void everyReplyIsEncodedAndAnErrorStaysOnOneLine() {
        Bytes wire = verifier.encode(List.of(
                Reply.OK,
                Reply.NOTHING,
                new Reply.Failure("ERR a\r\n+b"),
                Reply.of("é", Bytes.EMPTY, new Reply.Count(-1))));
        assertThat(wire.text()).isEqualTo("+OK\r\n$-1\r\n-ERR a  +b\r\n*3\r\n$2\r\né\r\n$0\r\n\r\n:-1\r\n");
    }

    private static List<Bytes> words(String... words) {
        return Stream.of(words).map(word -> Bytes.of(word, ISO_8859_1)).toList();
    }
}
