package io.gyre.http.internal.http2;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One direction's dynamic table (RFC 7541, 4): the newest entries that fit in its capacity. */
final class DynamicTable<E extends DynamicTable.Entry> {
    static final int DEFAULT_CAPACITY = 4096;

    /** What an entry counts for beyond its name and value. */
    static final int ENTRY_OVERHEAD = 32;

    private static final @Nullable Object[] NONE = {};

    interface Entry {
        int size();
    }

    /** A ring whose length is a power of two. An entry's place follows from how many came before it. */
    private @Nullable Object[] ring = NONE;

    private int added;
    private int count;
    private int size;
    private int capacity = DEFAULT_CAPACITY;

    /** How many entries have ever been added, modulo 2^32. */
    int added() {
        return added;
    }

    int count() {
        return count;
    }

    int size() {
        return size;
    }

    int capacity() {
        return capacity;
    }

    /** The newest has the age 1, and the oldest that of {@link #count}. */
    @SuppressWarnings("unchecked")
    E get(int age) {
        return (E) Objects.requireNonNull(ring[(added - age) & (ring.length - 1)]);
    }

    /** One that is too large only empties the table. */
    void add(E entry) {
        evictDownTo(capacity - entry.size());
        if (entry.size() > capacity) {
            return;
        }
        if (count == ring.length) {
            @Nullable Object[] larger = new Object[Math.max(4, 2 * count)];
            for (int age = 1; age <= count; age++) {
                larger[(added - age) & (larger.length - 1)] = get(age);
            }
            ring = larger;
        }
        ring[added++ & (ring.length - 1)] = entry;
        count++;
        size += entry.size();
    }

    void resize(int newCapacity) {
        capacity = newCapacity;
        evictDownTo(newCapacity);
    }

    private void evictDownTo(int most) {
        for (; count > 0 && size > most; count--) {
            size -= get(count).size();
            ring[(added - count) & (ring.length - 1)] = null;
        }
    }
}
