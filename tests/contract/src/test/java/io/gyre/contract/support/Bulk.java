package io.gyre.contract.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;

/** Sizes, data and blocking transfers for tests that move more than the kernel's buffers hold. */
public final class Bulk {
    public static final int KIB = 1024;
    public static final int MIB = 1024 * KIB;

    private static final Bytes NOISE = Bytes.copyOf(Wire.random(16 * MIB, 1));

    private Bulk() {}

    /** Up to 16 MiB. Each call makes a new value, and a shorter one is a prefix of a longer one. */
    public static Bytes noise(int size) {
        return NOISE.slice(0, size);
    }

    /** A size for a transfer that must finish. A tiny send buffer waits for delayed ACKs, so it gets less. */
    public static int scaled(Rig rig, int bytes) {
        return rig.setup.cramped ? Math.min(bytes, 512 * KIB) : bytes;
    }

    /** More than the kernel takes for a peer that does not read. */
    public static Bytes tooMuch(Rig rig) {
        return noise(scaled(rig, 8 * MIB));
    }

    public static void expect(Socket socket, Bytes expected) throws IOException {
        assertSame(socket.getInputStream().readNBytes(expected.size()), expected);
    }

    public static Bytes gzipped(byte[] plain) throws IOException {
        var packed = new Buffer();
        try (var gzip = new GZIPOutputStream(packed.outputStream())) {
            gzip.write(plain);
        }
        return packed.readBytes(packed.size());
    }

    public static void expectThenEof(Socket socket, Bytes expected) throws IOException {
        assertSame(socket.getInputStream().readAllBytes(), expected);
    }

    public static void assertSame(byte[] actual, Bytes expected) {
        assertThat(Arrays.mismatch(actual, expected.toArray()))
                .as("the first difference between %d bytes and the %d expected", actual.length, expected.size())
                .isEqualTo(-1);
    }

    /** What the socket yields before a reset, which must come. */
    public static byte[] readToReset(Socket socket) {
        var received = new ByteArrayOutputStream();
        assertThatThrownBy(() -> socket.getInputStream().transferTo(received)).isInstanceOf(SocketException.class);
        return received.toByteArray();
    }

    /** Writes from another thread, which ends at the latest when the socket is closed. */
    public static CompletableFuture<Void> upload(Socket socket, Bytes bytes) {
        var done = new CompletableFuture<Void>();
        Thread.startVirtualThread(() -> {
            try {
                socket.getOutputStream().write(bytes.toArray());
                done.complete(null);
            } catch (IOException e) {
                done.completeExceptionally(e);
            }
        });
        return done;
    }

    /** Waits until a count is above zero and has stood still for a twentieth of a second, and returns it. */
    public static long awaitStandstill(AtomicLong count) throws InterruptedException {
        Rig.await("the count moves", () -> count.get() > 0);
        long seen;
        do {
            seen = count.get();
            Thread.sleep(50);
        } while (count.get() != seen);
        return seen;
    }
}
