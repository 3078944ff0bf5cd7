package io.gyre.spi.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class CallFutureTest {
    @Test
    void aFailureCancelsTheLatestStepAndAnyThatComesAfterIt() {
        List<Consumer<CallFuture<String>>> failures = List.of(
                call -> call.cancel(false),
                call -> call.completeExceptionally(new IOException()),
                call -> call.thenApply(String::length).cancel(false));
        for (var failure : failures) {
            var call = new CallFuture<String>();
            var earlier = new CompletableFuture<Void>();
            var latest = new CompletableFuture<Void>();
            var late = new CompletableFuture<Void>();
            call.waitsFor(earlier);
            call.waitsFor(latest);
            failure.accept(call);
            call.waitsFor(late);
            assertThat(List.of(earlier, latest, late))
                    .map(CompletableFuture::isCancelled)
                    .containsExactly(false, true, true);
        }
    }

    @Test
    void cancellingACallThatHasSucceededLeavesItsStepAlone() {
        var call = new CallFuture<String>();
        var step = new CompletableFuture<Void>();
        call.waitsFor(step);
        call.complete("done");
        call.cancel(false);
        assertThat(step).isNotDone();
    }
}
