package io.gyre.soak;

/** What a process counts or measures about itself. */
enum Figure {
    CHECKED_BYTES,
    ERRORS,
    MADE,
    /** Connections whose handler has had {@code onClose}, or that could not be made. */
    ENDED,
    CLOSES,
    HALF_CLOSES,
    RESETS,
    SLOW_READS,
    /** The honest members of crowds that were served. */
    VISITORS,
    /** How often an answer left its channel unwritable. */
    FULL_OUTPUTS,
    /** Connections, as the loops count them. */
    OPEN,
    DESCRIPTORS,
    /** After a full collection. */
    HEAP_BYTES,
    /** What the JVM has committed outside the heap, apart from the JIT compiler's code and scratch memory. */
    NATIVE_BYTES,
    /** The resident set, or 0 on a system that does not tell. */
    RESIDENT_BYTES,
    POOL_USED_BYTES,
    POOL_FREE_BYTES,
    /** What is charged to {@code maxBufferedBytes}. */
    BUDGET_BYTES,
    CPU_MILLIS
}
