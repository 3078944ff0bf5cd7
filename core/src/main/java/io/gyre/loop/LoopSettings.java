package io.gyre.loop;

import io.gyre.spi.memory.MemoryBudget;

/** What a group's builder says about each of its loops. {@code maxPendingTasks} is 0 if there is no limit. */
record LoopSettings(int ioRatio, long spinNanos, int maxPendingTasks, boolean daemon, MemoryBudget budget) {}
