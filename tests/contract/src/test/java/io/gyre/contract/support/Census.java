package io.gyre.contract.support;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.stream.Stream;

/** The futures that Gyre has handed out and the threads and reactors that it has made, as {@link CensusAgent} saw. */
public final class Census {
    private static final Queue<Entry> ENTRIES = new ConcurrentLinkedQueue<>();

    /** @param origin the class and method that it came from */
    record Entry(Object thing, String origin) {}

    private Census() {}

    /** Called by the code that the agent adds, on any thread. */
    public static void note(Object thing, String origin) {
        if (!(thing instanceof Future<?> future && future.isDone())) {
            ENTRIES.add(new Entry(thing, origin));
        }
    }

    /** Lets go of all that has been noted, for a test of what stays on the heap. */
    public static void forget() {
        ENTRIES.clear();
    }

    /** Removes and returns what has been noted since the last call. */
    static List<Entry> take() {
        return Stream.generate(ENTRIES::poll).takeWhile(Objects::nonNull).toList();
    }
}
