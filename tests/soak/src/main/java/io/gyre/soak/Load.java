package io.gyre.soak;

/**
 * The rounds that are under way. Bounding them means that a slow machine gets less traffic, and not a backlog that
 * would rightly run into Gyre's limits. It belongs to the clients' loop.
 */
final class Load {
    static final int MAX_ROUNDS = 256;

    /** Well under {@code maxBufferedBytes}, which is a quarter of the heap. */
    private static final int MAX_BYTES = 12 * 1024 * 1024;

    private int rounds;
    private long bytes;

    boolean hasRoom() {
        return rounds < MAX_ROUNDS && bytes < MAX_BYTES;
    }

    void begin() {
        rounds++;
    }

    void add(int roundBytes) {
        bytes += roundBytes;
    }

    void finish(long roundBytes) {
        rounds--;
        bytes -= roundBytes;
    }
}
