package io.gyre.spi.memory;

/** About how large replies have been, to charge for one that has yet to be made. A race between threads loses only a sample. */
public final class TypicalSize {
    private int bytes;

    public int bytes() {
        return bytes;
    }

    /** Small replies never write to it, so that it stays in every CPU's cache. */
    public void note(long sample) {
        int next = Math.clamp(bytes + (sample - bytes) / 8, 0, Integer.MAX_VALUE);
        if (next >>> 10 != bytes >>> 10) {
            bytes = next;
        }
    }
}
