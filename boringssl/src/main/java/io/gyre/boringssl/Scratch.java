package io.gyre.boringssl;

import io.gyre.tls.spi.Engine;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A thread's native memory, through which records and their data pass. It is in use only during one call of an engine. */
final class Scratch {
    /** Room for any record. */
    static final int BYTES = Engine.MAX_PLAIN_BYTES + 4096;

    private static final ThreadLocal<Scratch> CURRENT = ThreadLocal.withInitial(Scratch::new);

    final ByteBuffer source;
    final ByteBuffer target;
    final long sourceAddress;
    final long targetAddress;

    /** The engine that is calling the library. */
    @Nullable
    BoringEngine caller;

    private Scratch() {
        MemorySegment memory = Arena.ofAuto().allocate(2L * BYTES, 64);
        source = memory.asSlice(0, BYTES).asByteBuffer();
        target = memory.asSlice(BYTES).asByteBuffer();
        sourceAddress = memory.address();
        targetAddress = sourceAddress + BYTES;
    }

    static Scratch get() {
        return CURRENT.get();
    }

    BoringEngine caller() {
        return Objects.requireNonNull(caller);
    }
}
