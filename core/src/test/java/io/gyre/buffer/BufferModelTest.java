package io.gyre.buffer;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.gyre.spi.memory.ArrayPool;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Does the same to a buffer and to a plain array, and compares them after each step. */
class BufferModelTest {
    private static final int WAYS = 7;

    private final Buffer buffer = new Buffer();
    private byte[] model = {};
    private Random random = new Random(0);
    private ArrayPool pool;

    @ParameterizedTest(name = "pooled: {0}")
    @ValueSource(booleans = {false, true})
    void copiesOfEveryLengthAtOddOffsetsAreExact(boolean pooled) throws Exception {
        start(pooled);
        for (int length = 0; length <= 300; length++) {
            for (int way = 0; way < WAYS * WAYS; way++) {
                append(0, 1 + 2 * random.nextInt(8) + length % 2);
                append(way % WAYS, length);
                consume(0, model.length - length);
                consume(way / WAYS, length);
            }
        }
        finish();
    }

    @ParameterizedTest(name = "pooled: {0}, seed {1}")
    @CsvSource({"false, 1", "false, 2", "true, 3", "true, 4"})
    void randomOperationsMatchAnArray(boolean pooled, long seed) throws Exception {
        start(pooled);
        random = new Random(seed);
        for (int step = 0; step < 10_000; step++) {
            int some = random.nextInt(model.length + 1);
            switch (random.nextInt(11)) {
                case 0, 1 -> append(random.nextInt(WAYS), random.nextInt(step % 50 == 0 ? 9000 : 300));
                case 2 -> consume(random.nextInt(WAYS), some);
                case 3 -> writeNumbers();
                case 4 -> readNumbers();
                case 5 -> patchNumbers();
                case 6 -> search(some, random.nextInt(some, model.length + 1));
                case 7 -> xor(some, random.nextInt(model.length - some + 1));
                case 8 -> peek(some, random.nextInt(model.length - some + 1));
                case 9 -> {
                    buffer.truncate(some);
                    model = Arrays.copyOf(model, some);
                }
                default -> {
                    if (pooled) {
                        BUFFERS.trim(buffer);
                    }
                }
            }
            assertEquals(model.length, buffer.size());
            for (int i = 0; i < model.length; i++) {
                assertEquals(model[i], buffer.getByte(i));
            }
        }
        finish();
    }

    private void start(boolean pooled) {
        pool = new ArrayPool();
        if (pooled) {
            BUFFERS.bind(buffer, pool);
        }
    }

    private void finish() {
        BUFFERS.bind(buffer, null);
        assertEquals(0, pool.bytesInUse());
    }

    private void append(int way, int length) throws Exception {
        byte[] padded = new byte[length + 8];
        random.nextBytes(padded);
        byte[] bytes = Arrays.copyOfRange(padded, 3, 3 + length);
        switch (way) {
            case 0 -> buffer.write(bytes);
            case 1 -> buffer.write(padded, 3, length);
            case 2 -> buffer.write(Bytes.copyOf(padded).slice(3, 3 + length));
            case 3 -> buffer.write(ByteBuffer.wrap(padded, 3, length).asReadOnlyBuffer());
            case 4 ->
                buffer.write(ByteBuffer.allocateDirect(padded.length)
                        .put(padded)
                        .position(3)
                        .limit(3 + length));
            case 5 -> buffer.write(new Buffer().write(padded).skip(3), length);
            default -> buffer.outputStream().write(padded, 3, length);
        }
        extendModel(bytes);
    }

    private void consume(int way, int length) throws Exception {
        byte[] padded = new byte[length + 8];
        switch (way) {
            case 0 -> buffer.readBytes(length).asByteBuffer().get(padded, 5, length);
            case 1 -> buffer.read(padded, 5, length);
            case 2 -> assertEquals(length, buffer.read(ByteBuffer.wrap(padded, 5, length)));
            case 3 -> {
                var direct = ByteBuffer.allocateDirect(length + 1).position(1);
                buffer.read(direct);
                direct.flip().position(1).get(padded, 5, length);
            }
            case 4 -> new Buffer().write(buffer, length).read(padded, 5, length);
            case 5 -> assertEquals(length, buffer.inputStream(length).readNBytes(padded, 5, length + 3));
            default -> {
                for (int i = 0; i < length; i++) {
                    padded[5 + i] = buffer.readByte();
                }
            }
        }
        byte[] expected = new byte[padded.length];
        System.arraycopy(model, 0, expected, 5, length);
        assertArrayEquals(expected, padded);
        model = Arrays.copyOfRange(model, length, model.length);
    }

    private void writeNumbers() {
        long n = random.nextLong();
        buffer.writeByte((int) n).writeShort((int) n).writeInt((int) n).writeLong(n);
        extendModel(putNumbers(ByteBuffer.allocate(15), n).array());
    }

    private void readNumbers() {
        if (model.length >= 15) {
            var expected = ByteBuffer.wrap(model);
            assertEquals(expected.get(), buffer.readByte());
            assertEquals(expected.getShort(), buffer.readShort());
            assertEquals(expected.getInt(), buffer.readInt());
            assertEquals(expected.getLong(), buffer.readLong());
            model = Arrays.copyOfRange(model, 15, model.length);
        }
    }

    private void patchNumbers() {
        if (model.length >= 15) {
            int at = random.nextInt(model.length - 14);
            long n = random.nextLong();
            buffer.setByte(at, (int) n)
                    .setShort(at + 1, (int) n)
                    .setInt(at + 3, (int) n)
                    .setLong(at + 7, n);
            var expected = putNumbers(ByteBuffer.wrap(model).position(at), n);
            assertEquals(expected.getShort(at), buffer.getShort(at));
            assertEquals(expected.getInt(at), buffer.getInt(at));
            assertEquals(expected.getLong(at), buffer.getLong(at));
        }
    }

    private void xor(int index, int count) {
        int key = random.nextInt();
        buffer.xor(index, count, key);
        byte[] mask = ByteBuffer.allocate(4).putInt(key).array();
        for (int i = 0; i < count; i++) {
            model[index + i] ^= mask[i % 4];
        }
    }

    private void peek(int index, int count) {
        byte[] actual = new byte[count + 8];
        buffer.get(index, actual, 5, count);
        byte[] expected = new byte[count + 8];
        System.arraycopy(model, index, expected, 5, count);
        assertArrayEquals(expected, actual);
    }

    private void search(int from, int to) {
        for (int value = 0; value < 256; value++) {
            int at = from;
            while (at < to && model[at] != (byte) value) {
                at++;
            }
            assertEquals(at == to ? -1 : at, buffer.indexOf((byte) value, from, to));
        }
    }

    private static ByteBuffer putNumbers(ByteBuffer target, long n) {
        return target.put((byte) n).putShort((short) n).putInt((int) n).putLong(n);
    }

    private void extendModel(byte[] bytes) {
        model = Arrays.copyOf(model, model.length + bytes.length);
        System.arraycopy(bytes, 0, model, model.length - bytes.length, bytes.length);
    }
}
