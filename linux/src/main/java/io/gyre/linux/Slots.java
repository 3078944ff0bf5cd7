package io.gyre.linux;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Numbers by which the kernel's events name their objects. A freed number is not used again before {@link #recycle},
 * so an event that was already fetched cannot reach a newcomer.
 */
final class Slots<T> {
    private final ArrayList<@Nullable T> values = new ArrayList<>();
    private int[] free = new int[16];
    private int freeCount;

    /** The free numbers below this index may be used again. */
    private int reusable;

    int add(T value) {
        if (reusable == 0) {
            values.add(value);
            return values.size() - 1;
        }
        int slot = free[--reusable];
        free[reusable] = free[--freeCount];
        values.set(slot, value);
        return slot;
    }

    @Nullable
    T get(int slot) {
        return values.get(slot);
    }

    void remove(int slot) {
        values.set(slot, null);
        if (freeCount == free.length) {
            free = Arrays.copyOf(free, 2 * freeCount);
        }
        free[freeCount++] = slot;
    }

    void recycle() {
        reusable = freeCount;
    }

    boolean isEmpty() {
        return values.size() == freeCount;
    }

    List<T> all() {
        List<T> all = new ArrayList<>();
        values.stream().filter(Objects::nonNull).forEach(all::add);
        return all;
    }
}
