package io.gyre.http.internal.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Charge;
import io.gyre.spi.memory.MemoryBudget;
import java.io.InterruptedIOException;
import java.util.concurrent.Semaphore;

/**
 * Charges a body that is gathered as it is inflated. While memory is short only one such body grows, until it is whole. It
 * belongs to the thread that inflates.
 */
final class InflationTurn implements AutoCloseable {
    private static final int DECODER_BYTES = 48 * 1024;
    private static final int RETRY_MILLIS = 100;

    private final MemoryBudget budget;
    private final Semaphore turns;
    private final BodyPipe out;
    private final Charge charge;
    private boolean hasTurn;

    InflationTurn(MemoryBudget budget, Semaphore turns, BodyPipe out) {
        this.budget = budget;
        this.turns = turns;
        this.out = out;
        charge = new Charge(budget);
    }

    /** Waits until the body may grow by another step. */
    void await() throws InterruptedIOException {
        if (!out.isGathered()) {
            return;
        }
        try {
            while (!hasTurn && budget.isTight() && !out.hasEnded()) {
                hasTurn = turns.tryAcquire(RETRY_MILLIS, MILLISECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted while it waited for memory");
        }
        charge.set(DECODER_BYTES + out.gatheredBytes() + out.queuedBytes());
    }

    @Override
    public void close() {
        charge.close();
        if (hasTurn) {
            turns.release();
        }
    }
}
