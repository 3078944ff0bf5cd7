package io.gyre.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BytesCollectorTest {
    private final Buffer in = new Buffer();

    @Test
    void itTakesItsTotalAndLeavesTheRest() {
        var collector = new BytesCollector(5);
        assertThat(collector.collect(in.write(Bytes.of("abc")))).isNull();
        assertThat(collector.size()).isEqualTo(3);
        assertThat(collector.collect(in.write(Bytes.of("defg")))).isEqualTo(Bytes.of("abcde"));
        assertThat(new BytesCollector(0).collect(in)).isEqualTo(Bytes.EMPTY);
        assertThat(in.readBytes(in.size())).isEqualTo(Bytes.of("fg"));
    }

    @Test
    void aKeyUnmasksTheSameWhereverThePiecesAreCut() {
        var random = new Random(1);
        byte[] plain = new byte[100];
        random.nextBytes(plain);
        for (int piece = 1; piece <= plain.length; piece++) {
            int key = random.nextInt();
            Buffer masked = new Buffer().write(plain).xor(0, plain.length, key);
            var collector = new BytesCollector(plain.length, key);
            Bytes whole = null;
            while (whole == null) {
                whole = collector.collect(in.write(masked, Math.min(piece, masked.size())));
            }
            assertThat(whole).isEqualTo(Bytes.copyOf(plain));
        }
    }

    @Test
    void memoryFollowsWhatArrivedAndGrowsOnlyAFewTimes() {
        var collector = new BytesCollector(Integer.MAX_VALUE);
        var capacities = new HashSet<Integer>();
        for (int size = 1; size <= 10_000; size++) {
            collector.collect(in.writeByte(size));
            assertThat(collector.capacity()).isBetween(size, 8 * size);
            capacities.add(collector.capacity());
        }
        assertThat(capacities).hasSizeLessThan(16);
    }
}
