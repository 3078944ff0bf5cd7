package io.gyre.http.internal.message;

import io.gyre.spi.memory.MemoryBudget;

/** What one piece of work is charged to a budget, until it is closed. For one thread at a time. */
public final class Charge implements AutoCloseable {
    private final MemoryBudget budget;
    private long bytes;

    public Charge(MemoryBudget budget) {
        this.budget = budget;
    }

    public long bytes() {
        return bytes;
    }

    public void set(long heldBytes) {
        budget.charge(heldBytes - bytes);
        bytes = heldBytes;
    }

    @Override
    public void close() {
        set(0);
    }
}
