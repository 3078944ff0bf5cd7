package io.gyre.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A pool belongs to the thread that made it, so each test makes its own. */
class ChunkPoolTest {
    private final Buffer buffer = new Buffer();
    private int growths;

    @Test
    void aReleasedChunkServesTheNextRequestOfItsSize() {
        var pool = pool();
        Chunk chunk = pool.acquire(513);
        assertThat(pool.bytesInUse()).isEqualTo(1024);
        pool.release(chunk);
        assertThat(pool.bytesInUse()).isZero();
        assertThat(pool.acquire(1024)).isSameAs(chunk);
        assertThat(growths).isOne();
    }

    @Test
    void trimmingFreesOnlyWhatWasNotNeededSinceTheLastTrim() {
        var pool = pool();
        Chunk idle = pool.acquire(512);
        Chunk busy = pool.acquire(512);
        pool.release(idle);
        pool.release(busy);
        pool.trim();
        assertThat(pool.bytesAllocated()).isEqualTo(1024);
        pool.release(pool.acquire(512));
        pool.trim();
        assertThat(pool.bytesAllocated()).isEqualTo(512);
        assertThatIllegalStateException().isThrownBy(() -> idle.memory.get(0));
        pool.close();
        assertThat(pool.bytesAllocated()).isZero();
    }

    @Test
    void aHugeChunkIsFreedAtOnce() {
        var pool = pool();
        pool.release(pool.acquire((2 << 20) + 1));
        assertThat(pool.bytesAllocated()).isZero();
    }

    @Test
    void lentMemoryIsReadInPlaceAndOnlyTheUnreadTailIsCopied() {
        var pool = pool();
        var memory = ByteBuffer.wrap(Bytes.of("<abcd>").toArray());
        pool.lend(buffer, memory, 1, 4);
        assertThat(buffer.readByte()).isEqualTo((byte) 'a');
        assertThat(pool.bytesInUse()).isZero();
        pool.tidy(buffer);
        pool.lend(buffer, memory.put(Bytes.of("uvwxyz").toArray()), 4, 2);
        assertThat(buffer.readBytes(buffer.size()).text()).isEqualTo("bcdyz");
        pool.tidy(buffer);
        assertThat(pool.bytesInUse()).isZero();
    }

    @Test
    void appendingToLentMemoryDoesNotOverwriteWhatFollowsIt() {
        var memory = ByteBuffer.wrap(Bytes.of("<ab>").toArray());
        pool().lend(buffer, memory, 1, 2);
        assertThat(buffer.writeByte('c').readBytes(3).text()).isEqualTo("abc");
        assertThat(Bytes.copyOf(memory).text()).isEqualTo("<ab>");
    }

    @Test
    void aFewBytesDoNotKeepALargeChunk() {
        var pool = pool();
        pool.tidy(buffer.write(new byte[100_000]).writeInt(42).skip(100_000));
        assertThat(pool.bytesInUse()).isEqualTo(512);
        assertThat(buffer.readInt()).isEqualTo(42);
    }

    @Test
    void takingAChunkMovesTheBytesOutOfTheBuffer() {
        Chunk chunk = pool().take(buffer.write(Bytes.of("abcd")).skip(1));
        buffer.write(Bytes.of("next"));
        chunk.skip(1);
        assertThat(Bytes.copyOf(chunk.view()).text()).isEqualTo("cd");
        assertThat(buffer.size()).isEqualTo(4);
    }

    @Test
    void aDisownedBufferKeepsItsBytesAndServesAnyThread() {
        var pool = pool();
        buffer.writeInt(42);
        assertThat(CompletableFuture.supplyAsync(buffer::readInt)
                        .exceptionally(_ -> -1)
                        .join())
                .isEqualTo(-1);
        pool.disown(buffer);
        pool.close();
        assertThat(pool.bytesAllocated()).isZero();
        assertThat(CompletableFuture.supplyAsync(buffer::readInt).join()).isEqualTo(42);
    }

    private ChunkPool pool() {
        var pool = new ChunkPool(() -> growths++);
        pool.adopt(buffer);
        return pool;
    }
}
