package io.gyre.spi.memory;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.BufferParts;
import io.gyre.buffer.Bytes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pool belongs to the thread that made it, so each test makes its own. */
class ArrayPoolTest {
    private final Buffer buffer = new Buffer();

    @Test
    void aReleasedArrayServesTheNextRequestOfItsSize() {
        var pool = pool();
        byte[] array = pool.acquire(513);
        assertThat(pool.bytesInUse()).isEqualTo(1024);
        pool.release(array);
        assertThat(pool.bytesInUse()).isZero();
        assertThat(pool.acquire(1024)).isSameAs(array);
    }

    @Test
    void aBurstLeavesLittleBehindAndDoesNotKeepOtherSizesOut() {
        var pool = pool();
        Stream.generate(() -> pool.acquire(64 * 1024)).limit(200).toList().forEach(pool::release);
        assertThat(pool.bytesFree()).isEqualTo(ArrayPool.MAX_FREE_BYTES);
        byte[] small = pool.acquire(300);
        pool.release(small);
        assertThat(pool.acquire(300)).isSameAs(small);
    }

    @Test
    void aHugeArrayIsNotKept() {
        var pool = pool();
        pool.release(pool.acquire(1 << 20));
        assertThat(pool.bytesFree()).isZero();
    }

    @Test
    void aLargeReadIsOfferedWhereItLiesAndOnlyTheRestIsCopied() throws Exception {
        var pool = pool();
        var memory = ByteBuffer.allocate(100_000).putInt(99_990, 42);
        BUFFERS.lend(buffer, memory, 6, 99_988);
        BUFFERS.offerLent(buffer, (offered, offset, length) -> {
            assertThat(offered).isSameAs(memory);
            assertThat(offset).isEqualTo(6);
            return length - 4;
        });
        assertThat(pool.bytesInUse()).isZero();
        BUFFERS.trim(buffer);
        memory.putInt(99_990, -1);
        assertThat(buffer.readInt()).isEqualTo(42);
        assertThat(buffer.isEmpty()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void lentBytesReadTheSameWhateverHasBeenPulled(long seed) {
        var pool = pool();
        var random = new Random(seed);
        var model = ByteBuffer.allocate(40_000_000).limit(0);
        byte[] received = new byte[100_000];
        for (int round = 0; round < 300; round++) {
            random.nextBytes(received);
            int length = random.nextInt(1, 90_000);
            BUFFERS.lend(buffer, ByteBuffer.wrap(received), 7, length);
            model.limit(model.limit() + length).put(model.limit() - length, received, 7, length);
            for (int step = 0; step < 6 && model.remaining() >= 8; step++) {
                int count = random.nextInt(random.nextBoolean() ? model.remaining() - 7 : 1);
                int at = model.position();
                switch (random.nextInt(18)) {
                    case 0, 1, 2 -> assertThat(buffer.getLong(count)).isEqualTo(model.getLong(at + count));
                    case 3, 4, 5 -> assertThat(buffer.readBytes(count)).isEqualTo(take(model, count));
                    case 6, 7 ->
                        assertThat(new Buffer().write(buffer, count).readBytes(count))
                                .isEqualTo(take(model, count));
                    case 8, 9 -> buffer.skip(take(model, count).size());
                    case 10 -> buffer.truncate(model.limit(at + count).remaining());
                    case 11, 12, 13 -> {
                        byte[] copy = new byte[random.nextInt(model.remaining() - count)];
                        buffer.get(count, copy, 0, copy.length);
                        assertThat(Bytes.copyOf(copy)).isEqualTo(Bytes.copyOf(model, at + count, copy.length));
                    }
                    case 14 ->
                        assertThat(BufferAccess.BUFFERS.front(buffer, count)).isEqualTo(model.slice(at, count));
                    case 15 -> {
                        buffer.xor(count, 8, -1);
                        model.putLong(at + count, ~model.getLong(at + count));
                    }
                    case 16 -> {
                        ByteBuffer target = random.nextBoolean()
                                ? BufferAccess.BUFFERS.room(buffer, 300)
                                : ByteBuffer.allocate(300);
                        BufferAccess.BUFFERS.append(buffer, target.put(received, 0, 200), 199);
                        model.limit(model.limit() + 199).put(model.limit() - 199, received, 0, 199);
                    }
                    default ->
                        buffer.writeInt(model.limit(model.limit() + 4)
                                .putInt(model.limit() - 4, round)
                                .getInt(model.limit() - 4));
                }
                assertThat(buffer.size()).isEqualTo(model.remaining());
                assertThatThrownBy(() -> buffer.getByte(buffer.size())).isInstanceOf(IndexOutOfBoundsException.class);
            }
            BUFFERS.trim(buffer);
            Arrays.fill(received, (byte) 0);
        }
        assertThat(buffer.readBytes(buffer.size())).isEqualTo(take(model, model.remaining()));
        BUFFERS.trim(buffer);
        assertThat(pool.bytesInUse()).isZero();
    }

    @Test
    void afterALargeMessageLittleIsPulledAheadAndAmongSmallOnesSoonMuchAgain() {
        var pool = pool();
        var memory = ByteBuffer.allocate(200_000);
        BUFFERS.lend(buffer, memory, 0, memory.limit());
        buffer.readBytes(50_000);
        var pulls = new ArrayList<Integer>();
        for (int i = 0; i < 5; i++) {
            buffer.getByte(0);
            pulls.add(pulledBytes());
            buffer.skip(pulls.getLast());
        }
        assertThat(pulls).containsExactly(256, 1024, 4096, 16_384, 16_384);

        buffer.get(1, new byte[50_000], 0, 50_000);
        assertThat(pulledBytes()).as("pulled for a copy").isZero();
        assertThat(pool.nextPullBytes()).isEqualTo(256);
    }

    @Test
    void aCopyThatIsRefusedToAnotherThreadLeavesThePoolAlone() {
        var pool = pool();
        buffer.write(new byte[5000]);
        assertThatThrownBy(CompletableFuture.runAsync(() -> buffer.get(0, new byte[5000], 0, 5000))::join)
                .hasCauseInstanceOf(WrongThreadException.class);
        assertThat(pool.nextPullBytes()).isEqualTo(16 * 1024);
    }

    @Test
    void aFewBytesDoNotKeepALargeArray() {
        var pool = pool();
        BUFFERS.trim(buffer.write(new byte[100_000]).writeInt(42).skip(100_000));
        assertThat(pool.bytesInUse()).isEqualTo(256);
        assertThat(buffer.readInt()).isEqualTo(42);
    }

    @Test
    void aDisownedBufferKeepsItsBytesAndServesAnyThread() {
        var pool = pool();
        buffer.writeInt(42);
        assertThatThrownBy(CompletableFuture.supplyAsync(buffer::readInt)::join)
                .hasCauseInstanceOf(WrongThreadException.class);
        BUFFERS.bind(buffer, null);
        assertThat(pool.bytesInUse()).isZero();
        assertThat(CompletableFuture.supplyAsync(buffer::readInt).join()).isEqualTo(42);
    }

    private static Bytes take(ByteBuffer model, int count) {
        byte[] taken = new byte[count];
        model.get(taken);
        return Bytes.copyOf(taken);
    }

    private ArrayPool pool() {
        var pool = new ArrayPool();
        BUFFERS.bind(buffer, pool);
        return pool;
    }

    private int pulledBytes() {
        return BufferParts.inArray(buffer);
    }
}
