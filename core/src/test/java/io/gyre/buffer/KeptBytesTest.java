package io.gyre.buffer;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.spi.memory.ArrayPool;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeptBytesTest {
    private static final int STREAM_BYTES = 2_000_000;

    /** One connection's input, what it was sent, and the messages that it has kept. */
    private static final class Reader {
        final Buffer input = new Buffer();
        final byte[] stream = new byte[STREAM_BYTES];
        final List<Bytes> kept = new ArrayList<>();
        int received;
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void keptMessagesNeverChangeAndKeepLittleAlive(long seed) {
        var pool = new ArrayPool();
        var random = new Random(seed);
        var memory = ByteBuffer.allocate(50_000);
        List<Reader> readers = List.of(new Reader(), new Reader());
        for (Reader reader : readers) {
            random.nextBytes(reader.stream);
            BUFFERS.bind(reader.input, pool);
        }
        for (int round = 0; round < 400; round++) {
            Reader reader = readers.get(random.nextInt(2));
            int length =
                    Math.min(random.nextInt(1, random.nextBoolean() ? 3000 : 30_000), STREAM_BYTES - reader.received);
            if (length > 0) {
                BUFFERS.lend(reader.input, memory.put(0, reader.stream, reader.received, length), 0, length);
                reader.received += length;
                readSome(reader, random);
                BUFFERS.trim(reader.input);
            }
        }
        for (Reader reader : readers) {
            int at = 0;
            for (Bytes message : reader.kept) {
                assertThat(message).isEqualTo(Bytes.copyOf(reader.stream, at, message.size()));
                assertThat(message.array.length).isLessThanOrEqualTo(2 * message.size());
                assertThat(message.compact()).isEqualTo(message);
                assertThat(message.compact().array).hasSize(message.size());
                at += message.size();
            }
            BUFFERS.bind(reader.input, null);
        }
        assertThat(pool.bytesInUse()).isZero();
    }

    /** Appending and taking back makes the buffer look for room, which it must not find over consumed messages. */
    private static void readSome(Reader reader, Random random) {
        for (int size = random.nextInt(1, 2500); size <= reader.input.size(); size = random.nextInt(1, 2500)) {
            reader.kept.add(reader.input.readBytes(size));
            if (random.nextInt(10) == 0) {
                int unread = reader.input.size();
                reader.input.write(new byte[random.nextInt(500)]).truncate(unread);
            }
        }
    }
}
