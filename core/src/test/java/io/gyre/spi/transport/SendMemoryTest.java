package io.gyre.spi.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.spi.stream.SegmentQueue;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class SendMemoryTest {
    private final Random random = new Random(1);
    private final ByteBuffer bytes = ByteBuffer.allocate(SendMemory.BYTES);
    private final SendMemory memory = new SendMemory(bytes);

    @Test
    void holdsWhatWasAskedForWhateverWasSentBefore() {
        Bytes constant = noise(30_000);
        List<Bytes> values = List.of(
                constant, constant, constant.slice(1, 30_000), constant.slice(0, 9000), noise(30_000), noise(10));
        for (int i = 0; i < 2000; i++) {
            Bytes head = noise(List.of(0, 0, 100, 8192, 8193).get(random.nextInt(5)));
            Bytes value = values.get(random.nextInt(values.size()));
            var queue = new SegmentQueue();
            queue.tail().write(head);
            queue.add(value);
            int sent = random.nextInt(4) == 0 ? random.nextInt((int) queue.size()) : 0;
            queue.remove(sent);
            Buffer expected = new Buffer().write(head).write(value).skip(sent);
            assertThat(Bytes.copyOf(memory.slice(queue, expected.size())))
                    .isEqualTo(expected.readBytes(expected.size()));
            if (random.nextInt(8) == 0) {
                Bytes other = noise(8191 + random.nextInt(3));
                other.copyTo(memory.take(other.size()), 0);
            }
        }
    }

    @Test
    void copiesOnlyTheHeadOfAValueThatItHas() {
        Bytes constant = noise(30_000);
        long[] copied = new long[1];
        for (int i = 0; i < 3; i++) {
            var queue = new SegmentQueue() {
                @Override
                public void copyTo(ByteBuffer target, int offset, int length) {
                    copied[0] += length;
                    super.copyTo(target, offset, length);
                }
            };
            queue.tail().writeInt(i);
            queue.add(constant);
            assertThat(bytes.getInt(memory.fill(queue, 30_004))).isEqualTo(i);
        }
        assertThat(copied[0]).isEqualTo(30_000 + 3 * Integer.BYTES);
    }

    private Bytes noise(int size) {
        byte[] array = new byte[size];
        random.nextBytes(array);
        return Bytes.copyOf(array);
    }
}
