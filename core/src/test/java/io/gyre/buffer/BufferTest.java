package io.gyre.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class BufferTest {
    /** Holds "abc", with other bytes in its storage on both sides. */
    private final Buffer buffer =
            new Buffer().writeString("<<abc>>>>>>>>", UTF_8).skip(2).truncate(3);

    @Test
    void reachingOutsideThrowsAndChangesNothing() {
        List<ThrowingCallable> mistakes = List.of(
                () -> buffer.getByte(-1),
                () -> buffer.getByte(3),
                () -> buffer.getShort(2),
                () -> buffer.getLong(Integer.MAX_VALUE),
                () -> buffer.setInt(0, 0),
                () -> buffer.setByte(-1, 0),
                buffer::readInt,
                () -> buffer.readBytes(Integer.MAX_VALUE),
                () -> buffer.readString(-1, UTF_8),
                () -> buffer.read(new byte[2], 1, 2),
                () -> buffer.read(new byte[9], 0, 4),
                () -> buffer.get(1, new byte[9], 0, 3),
                () -> buffer.get(0, new byte[2], 1, 2),
                () -> buffer.xor(1, 3, -1),
                () -> buffer.xor(1, -1, -1),
                () -> buffer.skip(-1),
                () -> buffer.truncate(4),
                () -> buffer.indexOf((byte) '>', 0, 4),
                () -> buffer.indexOf((byte) '>', 2, 1),
                () -> buffer.indexOf((byte) '>', 1, Integer.MIN_VALUE),
                () -> buffer.write(new byte[2], 1, 2),
                () -> buffer.write(new Buffer(), 1),
                () -> new Buffer().write(buffer, -1),
                () -> buffer.inputStream(4));
        for (var mistake : mistakes) {
            assertThatThrownBy(mistake).isInstanceOf(IndexOutOfBoundsException.class);
        }
        assertThat(rest()).isEqualTo("abc");
    }

    @Test
    void aRefusedTransferConsumesNothing() {
        assertThatIllegalArgumentException().isThrownBy(() -> buffer.write(buffer));
        assertThatThrownBy(() -> buffer.read(ByteBuffer.allocate(3).asReadOnlyBuffer()))
                .isInstanceOf(ReadOnlyBufferException.class);
        assertThat(rest()).isEqualTo("abc");
    }

    @Test
    void writingFromASourceConsumesIt() {
        var other = new Buffer().writeByte('d');
        var nio = ByteBuffer.wrap(new byte[] {'e'});
        buffer.write(other).write(nio);
        assertThat(other.size() + nio.remaining()).isZero();
        assertThat(rest()).isEqualTo("abcde");
    }

    @Test
    void anInputStreamEndsAtItsCountAndReadsUnsignedBytes() throws Exception {
        var in = buffer.setByte(0, 0xff).inputStream(2);
        assertThat(in.read()).isEqualTo(0xff);
        assertThat(in.readAllBytes()).containsExactly('b');
        assertThat(in.read()).isEqualTo(-1);
        assertThat(rest()).isEqualTo("c");
    }

    @Test
    void closingAnInputStreamDropsItsRestOnce() throws Exception {
        var in = buffer.inputStream(2);
        in.close();
        in.close();
        assertThat(rest()).isEqualTo("c");
    }

    private String rest() {
        return buffer.readString(buffer.size(), UTF_8);
    }

    @Test
    void realNumbersAndTextAreWrittenAsTheJdkWritesThem() {
        var buffer = new Buffer().writeFloat(-1.5f).writeDouble(Math.PI).writeString("é");
        byte[] written = new byte[buffer.size()];
        buffer.get(0, written, 0, written.length);
        assertThat(written)
                .isEqualTo(ByteBuffer.allocate(14)
                        .putFloat(-1.5f)
                        .putDouble(Math.PI)
                        .putShort((short) 0xc3a9)
                        .array());
        assertThat(List.of(buffer.readFloat(), buffer.readDouble(), buffer.readString(2)))
                .isEqualTo(List.of(-1.5f, Math.PI, "é"));
    }
}
