package io.gyre.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.soak.Sequence.Direction;
import io.gyre.soak.Sequence.WrongMessageException;
import org.junit.jupiter.api.Test;

class SequenceTest {
    private final Sequence sender = new Sequence(7, Direction.REQUEST);
    private final Sequence receiver = new Sequence(7, Direction.REQUEST);

    @Test
    void messagesOfAllSizesPassInOrderUntilTheLast() throws Exception {
        int largest = 0;
        for (int i = 0; i < 5000; i++) {
            assertThat(receiver.hasEnded()).isFalse();
            Bytes message = sender.next(i == 4999);
            assertThat(message.size()).isEqualTo(receiver.sizeOf(i));
            receiver.check(message);
            largest = Math.max(largest, message.size());
        }
        assertThat(receiver.hasEnded()).isTrue();
        assertThat(largest).isGreaterThan(100 * 1024);
    }

    @Test
    void aChangeToAnyByteOrToTheLengthIsNoticed() {
        Bytes message = sender.next(false);
        for (int i = 0; i < message.size(); i++) {
            byte[] changed = message.toArray();
            changed[i] ^= 1;
            assertRefused(Bytes.copyOf(changed), "corrupted");
            assertRefused(message.slice(0, i), "corrupted");
        }
    }

    @Test
    void aMissingMessageIsNoticed() {
        sender.next(false);
        assertRefused(sender.next(false), "missing");
    }

    @Test
    void aRepeatedMessageIsNoticed() throws Exception {
        Bytes message = sender.next(false);
        receiver.check(message);
        assertRefused(message, "repeated");
    }

    @Test
    void aMessageOfAnotherConnectionOrDirectionIsNoticed() {
        assertRefused(new Sequence(8, Direction.REQUEST).next(false), "foreign");
        assertRefused(new Sequence(7, Direction.ANSWER).next(false), "foreign");
    }

    private void assertRefused(Bytes message, String why) {
        assertThatThrownBy(() -> receiver.check(message))
                .isInstanceOf(WrongMessageException.class)
                .hasMessageContaining(why);
    }
}
