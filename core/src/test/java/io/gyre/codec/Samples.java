package io.gyre.codec;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.CodecDriver;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;

/** Input for the codec tests, and the check that a codec does not care how it arrives. */
final class Samples {
    private Samples() {}

    static Bytes hex(String digits) {
        return Bytes.copyOf(HexFormat.of().parseHex(digits.replace(" ", "")));
    }

    static Bytes filler(int size) {
        return Bytes.of("x".repeat(size));
    }

    /** Feeds the input and EOF, cut at each position and then a byte at a time. A null verdict is a clean end. */
    static <T> void assertAtEverySplit(Supplier<Codec<T, T>> codec, Bytes wire, List<T> messages, Kind verdict)
            throws Exception {
        for (int cut = 0; cut <= wire.size() + 1; cut++) {
            var driver = new CodecDriver<>(codec.get());
            if (cut <= wire.size()) {
                driver.feed(wire.slice(0, cut)).feed(wire.slice(cut, wire.size()));
            } else {
                driver.trickle(wire);
            }
            assertThat(driver.end().messages).as("cut at %d of %s", cut, wire).isEqualTo(messages);
            assertThat(driver.verdict()).as("cut at %d of %s", cut, wire).isEqualTo(verdict);
        }
    }
}
