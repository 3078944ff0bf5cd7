package io.gyre.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;

/** Sends long runs of bytes from where they are on the heap, or from their copy among the {@link Constants}. For the loop. */
@SuppressWarnings("restricted")
final class HeapSender {
    /** A collection waits for a critical call, so each is short, and none can block. */
    private static final int MAX_CRITICAL_BYTES = 96 * 1024;

    /** Linked on first use, since that is slow. */
    private static final class Critical {
        static final MethodHandle SEND = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("send"),
                        FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT),
                        Linker.Option.critical(true),
                        Linker.Option.captureCallState("errno"));
    }

    final Constants constants;
    private final Kernel kernel;

    HeapSender(LinuxTransport transport) {
        kernel = transport.kernel;
        constants = new Constants(transport);
    }

    @SuppressWarnings("ByteBufferBackingArray") // it is a wrapped array
    int send(int fd, ByteBuffer run, boolean immutable, boolean more) throws IOException {
        byte[] array = run.array();
        int file = immutable ? constants.fileOf(array) : -1;
        if (file >= 0) {
            return Sockets.sent(kernel.sendfile(fd, file, run.position(), run.remaining()));
        }
        MemorySegment bytes = MemorySegment.ofBuffer(run);
        int sent = 0;
        for (int left = run.remaining(); left > 0; ) {
            int size = left <= MAX_CRITICAL_BYTES ? left : MAX_CRITICAL_BYTES * 2 / 3;
            int count = Sockets.sent(call(fd, bytes.asSlice(sent), size, Sockets.sendFlags(more || size < left)));
            sent += count;
            left = count < size ? 0 : left - count;
        }
        if (immutable) {
            constants.noteSent(array, sent);
        }
        return sent;
    }

    private long call(int fd, MemorySegment bytes, int size, int flags) {
        try {
            return kernel.outcome((long) Critical.SEND.invokeExact(kernel.callState, fd, bytes, (long) size, flags));
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new LinkageError("send", impossible);
        }
    }
}
