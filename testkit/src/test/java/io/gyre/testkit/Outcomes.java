package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.AbstractThrowableAssert;

/** How futures have ended. Nothing here waits, so the simulation does not run. */
final class Outcomes {
    private Outcomes() {}

    static AbstractThrowableAssert<?, Throwable> assertThatFailureOf(CompletableFuture<?> future) {
        assertThat(future).isCompletedExceptionally();
        return assertThat(future.isCancelled() ? new CancellationException() : future.exceptionNow());
    }
}
