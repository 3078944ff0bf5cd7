package io.gyre.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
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
