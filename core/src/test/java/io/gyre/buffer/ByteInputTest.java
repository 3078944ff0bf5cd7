package io.gyre.buffer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ByteInputTest {
    private static Bytes hex(String digits) {
        return Bytes.copyOf(HexFormat.of().parseHex(digits));
    }

    private static List<ByteInput> inputs(Bytes bytes) {
        return List.of(new Buffer().write(bytes), bytes.reader());
    }

    @Test
    void numbersAreWhatAByteBufferReads() {
        byte[] noise = new byte[500];
        new Random(1).nextBytes(noise);
        var big = ByteBuffer.wrap(noise);
        var little = ByteBuffer.wrap(noise).order(ByteOrder.LITTLE_ENDIAN);
        Bytes bytes = Bytes.copyOf(noise);
        for (int at = 0; at < noise.length - 8; at++) {
            List<Number> expected = List.of(
                    noise[at] & 0xff,
                    big.getShort(at) & 0xffff,
                    big.getInt(at) >>> 8,
                    big.getInt(at) & 0xffffffffL,
                    little.getShort(at),
                    little.getInt(at),
                    little.getLong(at),
                    little.getShort(at) & 0xffff,
                    little.getInt(at) & 0xffffff,
                    little.getInt(at) & 0xffffffffL);
            for (ByteView view : List.of(bytes, bytes.reader(), new Buffer().write(bytes))) {
                assertThat(List.<Number>of(
                                view.getUnsignedByte(at),
                                view.getUnsignedShort(at),
                                view.getUnsignedMedium(at),
                                view.getUnsignedInt(at),
                                view.getShortLE(at),
                                view.getIntLE(at),
                                view.getLongLE(at),
                                view.getUnsignedShortLE(at),
                                view.getUnsignedMediumLE(at),
                                view.getUnsignedIntLE(at)))
                        .isEqualTo(expected);
            }
        }
    }

    @Test
    void whatIsWrittenHasItsWireFormAndIsReadBack() {
        var out = new Buffer()
                .writeMedium(0xf10203)
                .writeMediumLE(0)
                .setMediumLE(3, 0xf10203)
                .writeShortLE(-2)
                .writeIntLE(0)
                .setIntLE(8, -3)
                .writeLongLE(4)
                .writeVarint(300)
                .writeSignedVarint(-2)
                .writeVarint(-1);
        Bytes wire = out.readBytes(out.size());
        assertThat(wire).isEqualTo(hex("f102030302f1fefffdffffff0400000000000000ac0203ffffffffffffffffff01"));
        for (ByteInput in : inputs(wire)) {
            assertThat(List.<Number>of(
                            in.readUnsignedMedium(),
                            in.readUnsignedMediumLE(),
                            in.readUnsignedShortLE(),
                            in.readUnsignedIntLE(),
                            in.readLongLE(),
                            in.readVarint(),
                            in.readSignedVarint(),
                            in.readVarint()))
                    .containsExactly(0xf10203, 0xf10203, 0xfffe, 0xfffffffdL, 4L, 300L, -2L, -1L);
            assertThat(in.isEmpty()).isTrue();
        }
    }

    @Test
    void aVarintThatHasNotAllComeHasNoSizeAndOneThatIsTooLongIsRefused() {
        for (ByteInput in : inputs(hex("8080"))) {
            assertThat(in.varintSize(0)).isZero();
            assertThatThrownBy(in::readVarint).isInstanceOf(IndexOutOfBoundsException.class);
            assertThat(in.size()).isEqualTo(2);
        }
        assertThatThrownBy(() -> hex("80".repeat(11)).varintSize(0)).isInstanceOf(NumberFormatException.class);
    }

    @Test
    void aFrameCannotBeReadPastItsEnd() {
        for (ByteInput in : inputs(Bytes.of("abcdefgh"))) {
            ByteReader frame = in.skip(1).readFrame(3);
            assertThatThrownBy(frame::readInt).isInstanceOf(IndexOutOfBoundsException.class);
            assertThat(frame.indexOf(Bytes.of("de"), 0)).isEqualTo(-1);
            assertThat(frame.readString(1)).isEqualTo("b");
            assertThatThrownBy(() -> frame.getByte(-1)).isInstanceOf(IndexOutOfBoundsException.class);
            assertThat(in.readString(4)).isEqualTo("efgh");
        }
    }

    @Test
    void aSearchFindsWhatAStringFinds() {
        var random = new Random(2);
        for (int round = 0; round < 2000; round++) {
            String text = Long.toBinaryString(random.nextLong());
            String pattern = Integer.toBinaryString(random.nextInt(100));
            int from = random.nextInt(text.length() + 1);
            for (ByteInput in : inputs(Bytes.of("1" + text))) {
                assertThat(in.skip(1).indexOf(Bytes.of(pattern), from)).isEqualTo(text.indexOf(pattern, from));
                assertThat(in.startsWith(Bytes.of(pattern))).isEqualTo(text.startsWith(pattern));
            }
        }
    }
}
