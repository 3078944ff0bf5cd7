package io.gyre.examples;

import io.gyre.buffer.Bytes;
import java.util.List;

/** An answer in Redis's protocol. */
sealed interface Reply {
    Reply OK = new Status("OK");
    Reply NOTHING = new Nothing();

    record Status(String text) implements Reply {}

    record Failure(String text) implements Reply {}

    record Count(long value) implements Reply {}

    record Value(Bytes bytes) implements Reply {}

    record Nothing() implements Reply {}

    record Several(List<Reply> items) implements Reply {}

    static Reply of(String word, Bytes subject, Reply last) {
        return new Several(List.of(new Value(Bytes.of(word)), new Value(subject), last));
    }
}
