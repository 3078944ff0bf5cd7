package io.gyre.spi.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.transport.OpenFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SegmentQueueTest {
    @Test
    void anyMixOfCopiesValuesAndFilesLeavesInOrderAndReleasesItsCharges(@TempDir Path folder) throws Exception {
        var random = new Random(1);
        byte[] noise = new byte[100_000];
        random.nextBytes(noise);
        Path file = Files.write(folder.resolve("noise"), noise);
        var budget = new MemoryBudget(1 << 30);
        var queue = new SegmentQueue();
        var expected = new Buffer();
        for (int step = 0; step < 3000 || queue.size() > 0; step++) {
            int size = (int) Math.pow(noise.length, random.nextDouble());
            switch (step < 3000 ? random.nextInt(8) : 7) {
                case 0, 1 -> {
                    queue.add(Bytes.copyOf(noise, 0, size));
                    expected.write(noise, 0, size);
                }
                case 2 -> {
                    queue.add(FileRegion.of(file).slice(noise.length - size, noise.length));
                    expected.write(noise, noise.length - size, size);
                }
                case 3 -> queue.sealIfLarge();
                case 4 -> queue.share(budget);
                default -> {
                    OpenFile front = queue.frontFile();
                    int count = queue.frontBytes(size);
                    var taken = ByteBuffer.allocate(count);
                    if (front == null) {
                        queue.copyTo(taken, 0, count);
                    } else {
                        taken = front.read(taken, queue.filePosition());
                    }
                    queue.remove(count);
                    assertThat(Bytes.copyOf(taken)).isEqualTo(expected.readBytes(count));
                }
            }
            assertThat(queue.size()).isEqualTo(expected.size());
        }
        assertThat(queue.hasBacklog()).isFalse();
        assertThat(budget.totalBytes()).isZero();
    }

    @Test
    void aValueInManyQueuesIsChargedOnceUntilTheLastLetsGo() {
        var budget = new MemoryBudget(1 << 30);
        Bytes value = Bytes.copyOf(new byte[50_000]);
        var queues = List.of(new SegmentQueue(), new SegmentQueue());
        for (SegmentQueue queue : queues) {
            queue.add(value);
            assertThat(queue.share(budget)).isEqualTo(50_000);
        }
        queues.getFirst().clear();
        assertThat(budget.totalBytes()).isEqualTo(50_000);
        queues.getLast().remove(50_000);
        assertThat(budget.totalBytes()).isZero();
    }
}
