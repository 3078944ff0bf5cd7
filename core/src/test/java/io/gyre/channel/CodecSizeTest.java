package io.gyre.channel;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import org.junit.jupiter.api.Test;

class CodecSizeTest {
    /** HotSpot's {@code FreqInlineSize}. */
    private static final int MAX_INLINED_BYTES = 325;

    @Test
    void theStepThatDecodesOneMessageIsTooLongToBeInlined() throws Exception {
        try (var in = Codec.class.getResourceAsStream("Codec.class")) {
            var passOne = ClassFile.of().parse(in.readAllBytes()).methods().stream()
                    .filter(method -> method.methodName().equalsString("passOne"))
                    .findFirst()
                    .orElseThrow();
            assertThat(passOne.findAttribute(Attributes.code()).orElseThrow().codeLength())
                    .isGreaterThan(MAX_INLINED_BYTES);
        }
    }
}
