package io.gyre.spi.memory;

/** Up to what total, in eighths of the budget, a channel may read. The less it holds, the longer it goes on. */
enum Ceiling {
    LARGE(5),
    MODEST(6),
    SMALL(7),
    /** A large message that has all its memory. Finishing it frees that. */
    FINISHING(8),
    // A server's handlers may be holding memory while they wait for a client's reply.
    CLIENT_LARGE(9),
    CLIENT_SMALL(10);

    final int eighths;

    Ceiling(int eighths) {
        this.eighths = eighths;
    }

    boolean isForClients() {
        return this == CLIENT_LARGE || this == CLIENT_SMALL;
    }
}
