package io.gyre.http.internal.http2;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A connection's open streams, by their numbers. */
final class StreamTable {
    private static final @Nullable Stream[] NONE = new Stream[1];

    /** Chains through the streams themselves. A peer can make one as long as its limit on streams, and no longer. */
    private @Nullable Stream[] buckets = NONE;

    private int size;

    int size() {
        return size;
    }

    @Nullable
    Stream get(int id) {
        Stream stream = buckets[bucketOf(id)];
        while (stream != null && stream.id != id) {
            stream = stream.nextInBucket;
        }
        return stream;
    }

    void add(Stream stream) {
        if (size + 1 >= buckets.length) {
            List<Stream> all = snapshot();
            buckets = new Stream[4 * buckets.length];
            all.forEach(this::link);
        }
        link(stream);
        size++;
    }

    void remove(Stream stream) {
        int bucket = bucketOf(stream.id);
        Stream before = Objects.requireNonNull(buckets[bucket]);
        if (before == stream) {
            buckets[bucket] = stream.nextInBucket;
        } else {
            while (before.nextInBucket != stream) {
                before = Objects.requireNonNull(before.nextInBucket);
            }
            before.nextInBucket = stream.nextInBucket;
        }
        stream.nextInBucket = null;
        size--;
    }

    boolean anyMatch(Predicate<Stream> test) {
        for (Stream first : buckets) {
            for (Stream stream = first; stream != null; stream = stream.nextInBucket) {
                if (test.test(stream)) {
                    return true;
                }
            }
        }
        return false;
    }

    /** All of them, in a list that stays as it is while they close. */
    List<Stream> snapshot() {
        List<Stream> all = new ArrayList<>(size);
        var _ = size > 0 && anyMatch(stream -> !all.add(stream));
        return all;
    }

    private void link(Stream stream) {
        int bucket = bucketOf(stream.id);
        stream.nextInBucket = buckets[bucket];
        buckets[bucket] = stream;
    }

    private int bucketOf(int id) {
        return (id >>> 1) & (buckets.length - 1);
    }
}
