package io.gyre.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.codec.Codecs;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The verifier must find the mistakes that codecs are known for. */
class CodecVerifierTest {
    private enum Flaw {
        NONE,
        READS_A_HEADER_THAT_HAS_NOT_COME,
        FORGETS_A_HEADER_THAT_IT_CONSUMED,
        OFF_BY_ONE,
        CHECKS_THE_LIMIT_LAST,
        IGNORES_TRUNCATION,
        CONSUMES_NOTHING
    }

    private static final int LIMIT = 100;

    private static final class Flawed extends Codec<String, String> {
        private final Flaw flaw;

        Flawed(Flaw flaw) {
            this.flaw = flaw;
        }

        @Override
        protected String decode(Buffer in) throws BadInputException {
            if (in.isEmpty() || (in.size() < 2 && flaw != Flaw.READS_A_HEADER_THAT_HAS_NOT_COME)) {
                return null;
            }
            int length = in.getShort(0);
            boolean whole = in.size() - 2 >= length;
            if (length > (flaw == Flaw.OFF_BY_ONE ? LIMIT - 1 : LIMIT)
                    && (whole || flaw != Flaw.CHECKS_THE_LIMIT_LAST)) {
                throw BadInputException.tooLarge("too long");
            }
            if (!whole) {
                in.skip(flaw == Flaw.FORGETS_A_HEADER_THAT_IT_CONSUMED ? 2 : 0);
                return null;
            }
            return flaw == Flaw.CONSUMES_NOTHING ? "" : in.skip(2).readString(length, UTF_8);
        }

        @Override
        protected String decodeLast(Buffer in) throws Exception {
            return flaw == Flaw.IGNORES_TRUNCATION ? null : super.decodeLast(in);
        }

        @Override
        protected void encode(String message, Buffer out) {
            out.writeShort(message.length()).writeString(message, UTF_8);
        }
    }

    @Test
    void aSoundCodecPasses() {
        verify(Flaw.NONE);
        assertThat(CodecVerifier.of(() -> new Flawed(Flaw.NONE)).decode(Bytes.of("\0\1a\0"), 1, 2))
                .satisfies(decoded -> assertThat(decoded.messages()).containsExactly("a"))
                .satisfies(decoded -> assertThat(decoded.verdict()).isEqualTo(Kind.TRUNCATED));
    }

    @Test
    void eachFlawIsFound() {
        for (Flaw flaw : EnumSet.complementOf(EnumSet.of(Flaw.NONE))) {
            assertThatThrownBy(() -> verify(flaw), "%s", flaw).isExactlyInstanceOf(AssertionError.class);
        }
    }

    @Test
    void longInputIsCutAtBothEndsAndInBetween() {
        CodecVerifier.of(Codecs::lines).roundTrips(List.of("x".repeat(20_000), "y"));
    }

    private static void verify(Flaw flaw) {
        CodecVerifier.of(() -> new Flawed(flaw))
                .roundTrips(List.of("a", "", "bc"))
                .enforcesLimit(LIMIT, "x"::repeat);
    }
}
