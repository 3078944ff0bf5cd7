package io.gyre.soak;

import io.gyre.buffer.Bytes;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/**
 * The messages that go one way on one connection. The sender has one to make them, and the receiver one to check them.
 * For one thread at a time.
 *
 * <p>A message is the connection's id, the direction, its number, whether it is the last, noise, and a checksum of all
 * that. Its size follows from the first three, so each side knows what is to come.
 */
final class Sequence {
    enum Direction {
        REQUEST,
        ANSWER
    }

    /** A message is not the one that was due. */
    static final class WrongMessageException extends Exception {
        WrongMessageException(String message) {
            super(message);
        }
    }

    private static final int KIB = 1024;
    private static final int DIRECTION_AT = Long.BYTES;
    private static final int NUMBER_AT = DIRECTION_AT + 1;
    private static final int LAST_AT = NUMBER_AT + Integer.BYTES;
    private static final int MIN_BYTES = LAST_AT + 1 + Integer.BYTES;

    private final long connection;
    private final Direction direction;
    private int count;
    private boolean ended;

    Sequence(long connection, Direction direction) {
        this.connection = connection;
        this.direction = direction;
    }

    /** The connection that a message claims to belong to. */
    static long connectionOf(Bytes message) {
        return message.asByteBuffer().slice().getLong(0);
    }

    /** How many messages have been made, or have passed the check. */
    int count() {
        return count;
    }

    /** Whether the last message is among them. */
    boolean hasEnded() {
        return ended;
    }

    int sizeOf(int number) {
        return drawSize(noise(number));
    }

    Bytes next(boolean last) {
        SplittableRandom noise = noise(count);
        var message = ByteBuffer.allocate(drawSize(noise));
        noise.nextBytes(message.array());
        message.putLong(0, connection)
                .put(DIRECTION_AT, directionByte())
                .putInt(NUMBER_AT, count++)
                .put(LAST_AT, (byte) (last ? 1 : 0))
                .putInt(message.limit() - Integer.BYTES, checksum(message));
        ended = last;
        return Bytes.copyOf(message);
    }

    void check(Bytes received) throws WrongMessageException {
        ByteBuffer message = received.asByteBuffer().slice();
        int size = message.limit();
        if (size < MIN_BYTES || message.getInt(size - Integer.BYTES) != checksum(message)) {
            throw wrong("a corrupted message of " + size + " bytes");
        }
        if (message.getLong(0) != connection || message.get(DIRECTION_AT) != directionByte()) {
            throw wrong("a foreign message, of connection " + message.getLong(0));
        }
        int number = message.getInt(NUMBER_AT);
        if (number != count) {
            throw wrong((number < count ? "a repeated message, number " : "a missing message, then number ") + number);
        }
        count++;
        ended = message.get(LAST_AT) == 1;
    }

    private WrongMessageException wrong(String found) {
        return new WrongMessageException("expected " + direction + " " + count + " of connection " + connection + " ("
                + sizeOf(count) + " bytes), but found " + found);
    }

    private byte directionByte() {
        return (byte) (direction == Direction.REQUEST ? '?' : '!');
    }

    private SplittableRandom noise(int number) {
        return new SplittableRandom(new SplittableRandom(connection).nextLong() + 256L * number + directionByte());
    }

    private static int drawSize(SplittableRandom noise) {
        int perMille = noise.nextInt(1000);
        if (perMille < 2) {
            return noise.nextInt(100 * KIB, 500 * KIB);
        }
        if (perMille < 15) {
            return noise.nextInt(10 * KIB, 100 * KIB);
        }
        return noise.nextInt(MIN_BYTES, perMille < 150 ? 4 * KIB : 256);
    }

    private static int checksum(ByteBuffer message) {
        var crc = new CRC32C();
        crc.update(message.slice(0, message.limit() - Integer.BYTES));
        return (int) crc.getValue();
    }
}
