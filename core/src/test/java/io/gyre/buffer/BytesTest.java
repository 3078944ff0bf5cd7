package io.gyre.buffer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class BytesTest {
    private final Bytes slice = Bytes.of("<<abc>>").slice(1, 6).slice(1, 4);

    @Test
    void aSliceIsTheSameValueAsACopyInEveryView() throws Exception {
        assertThat(slice)
                .isEqualTo(Bytes.of("abc"))
                .hasSameHashCodeAs(Bytes.of("abc"))
                .isNotEqualTo(Bytes.of("abd"));
        assertThat(slice.text()).isEqualTo("abc");
        assertThat(slice.toArray()).containsExactly('a', 'b', 'c');
        assertThat(slice.inputStream().readAllBytes()).containsExactly('a', 'b', 'c');
        assertThat(Bytes.copyOf(slice.asByteBuffer().clear())).isEqualTo(slice);
        assertThat(slice).hasToString("Bytes[3: 616263]");
    }

    @Test
    void aSliceDoesNotReachItsNeighbours() {
        assertThatIndexOutOfBoundsException().isThrownBy(() -> slice.get(-1));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> slice.get(3));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> slice.slice(0, 4));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> Bytes.copyOf(new byte[2], 1, 2));
    }

    @Test
    void changingWhatItWasMadeFromChangesNothing() throws Exception {
        byte[] array = {'a'};
        var kept = new ArrayList<OutputStream>();
        Bytes fromArray = Bytes.copyOf(array);
        Bytes fromNio = Bytes.copyOf(ByteBuffer.wrap(array));
        Bytes fromStream = Bytes.from(out -> {
            kept.add(out);
            out.write(array);
        });
        array[0] = 'z';
        kept.getFirst().write(array);
        assertThat(new Bytes[] {fromArray, fromNio, fromStream}).containsOnly(Bytes.of("a"));
    }

    @Test
    void noViewGivesAwayTheArray() throws Exception {
        slice.toArray()[0] = 0;
        slice.inputStream().transferTo(new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] array, int offset, int length) {
                Arrays.fill(array, (byte) 0);
            }
        });
        assertThat(slice.asByteBuffer().isReadOnly()).isTrue();
        assertThat(slice.text()).isEqualTo("abc");
    }

    @Test
    void orderIsUnsignedWithPrefixesFirst() {
        assertThat(slice).isGreaterThan(Bytes.of("ab")).isLessThan(Bytes.copyOf(new byte[] {(byte) 0x80}));
    }

    @Test
    void aLongValueIsShownInPart() {
        assertThat(Bytes.copyOf(new byte[1000])).hasToString("Bytes[1000: " + "00".repeat(32) + "...]");
    }
}
