package io.gyre.internal.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class WriteQueueTest {
    private final WriteQueue queue = new WriteQueue();

    @Test
    void eachFutureCompletesWhenItsBytesHaveGoneAndTheRestFailAtTheEnd() {
        var first = send("abc");
        var second = send("de");

        queue.sent(2, true, 1);
        queue.completeReceipts();
        assertThat(first).isNotDone();
        queue.sent(2, true, 2);
        assertThat(first).isNotDone();
        queue.completeReceipts();
        assertThat(first).isCompleted();
        queue.finishReceipts(CloseReason.of(CloseReason.Kind.ABORTED, "over"));
        assertThat(second).isCompletedExceptionally();
    }

    @Test
    void aRefusalStartsTheClockAndOnlyProgressRestartsIt() {
        send("abc");
        queue.sent(0, true, 10);
        assertThat(queue.sent(0, true, 20)).isFalse();
        assertThat(queue.activeAtNanos()).isEqualTo(10);
        assertThat(queue.sent(3, false, 30)).isTrue();
        assertThat(queue.activeAtNanos()).isEqualTo(30);
        assertThat(queue.isBlocked()).isFalse();
    }

    @Test
    void theLargestMessageIsExcusedOnlyWhileItWaits() {
        queue.noteMessage(1000);
        queue.noteMessage(1010);
        assertThat(queue.backlogOf(1010)).isEqualTo(10);
        queue.noteLeft(0);
        queue.noteMessage(10);
        queue.noteMessage(20);
        assertThat(queue.backlogOf(20)).isEqualTo(10);
    }

    private CompletableFuture<Void> send(String text) {
        var receipt = new CompletableFuture<Void>();
        queue.add(Bytes.of(text));
        queue.expect(receipt, null);
        queue.placeReceipts();
        return receipt;
    }
}
