package io.gyre.soak;

import static io.gyre.soak.Sample.mebibytes;

import java.io.PrintWriter;
import java.util.List;
import java.util.function.ToLongFunction;

/** Judges a soak's samples, and prints a line for each finding. */
final class Verdict {
    private static final long MIB = 1024 * 1024;

    /** Under traffic a sample also catches messages on their way, which makes it vary by a few MiB. */
    private static final long HEAP_SLACK_BYTES = 4 * MIB;

    private static final long RESIDUE_SLACK_BYTES = 2 * MIB;
    private static final long NATIVE_SLACK_BYTES = 4 * MIB;

    /** Tables of connections keep the size that they once needed. */
    private static final long TABLE_BYTES_PER_CONNECTION = 100;

    /** This one includes the JIT compiler's memory. */
    private static final long RESIDENT_SLACK_BYTES = 48 * MIB;

    private final PrintWriter out;
    private boolean passed = true;

    Verdict(PrintWriter out) {
        this.out = out;
    }

    /** Whether a process holds nothing for any connection. */
    static boolean isEmpty(Sample sample) {
        return sample.get(Figure.OPEN) == 0
                && sample.get(Figure.ENDED) == sample.get(Figure.MADE)
                && sample.get(Figure.POOL_USED_BYTES) == 0
                && sample.get(Figure.BUDGET_BYTES) == 0;
    }

    static boolean hasReturned(Sample start, Sample end) {
        return isEmpty(end) && end.get(Figure.DESCRIPTORS) <= start.get(Figure.DESCRIPTORS);
    }

    boolean hasPassed() {
        return passed;
    }

    void judgeTraffic(Sample server, Sample clients) {
        long errors = server.get(Figure.ERRORS) + clients.get(Figure.ERRORS);
        find(
                errors == 0 && server.get(Figure.CHECKED_BYTES) > 0 && clients.get(Figure.CHECKED_BYTES) > 0,
                "bytes: %d errors (wrong or lost bytes, unasked closes, warnings) in %s MiB of requests and %s MiB of answers"
                        .formatted(
                                errors,
                                mebibytes(server.get(Figure.CHECKED_BYTES)),
                                mebibytes(clients.get(Figure.CHECKED_BYTES))));
        find(
                clients.get(Figure.MADE) == server.get(Figure.MADE),
                "connections: %d made, %d accepted; %d closes, %d half-closes, %d resets; %d slow reads, %d full outputs; %d served in crowds"
                        .formatted(
                                clients.get(Figure.MADE),
                                server.get(Figure.MADE),
                                clients.get(Figure.CLOSES),
                                clients.get(Figure.HALF_CLOSES),
                                clients.get(Figure.RESETS),
                                clients.get(Figure.SLOW_READS),
                                server.get(Figure.FULL_OUTPUTS),
                                clients.get(Figure.VISITORS)));
    }

    void judgeDrain(String side, Sample start, Sample end) {
        find(
                hasReturned(start, end),
                "%s drained: %d open, %d without onClose, %d pooled bytes in use, %d buffered; %d descriptors, %d at the start"
                        .formatted(
                                side,
                                end.get(Figure.OPEN),
                                end.get(Figure.MADE) - end.get(Figure.ENDED),
                                end.get(Figure.POOL_USED_BYTES),
                                end.get(Figure.BUDGET_BYTES),
                                end.get(Figure.DESCRIPTORS),
                                start.get(Figure.DESCRIPTORS)));
    }

    /** What is left when no connection is: it also shows a leak that is too slow to stand out among the samples. */
    void judgeResidue(String side, Sample start, Sample end, int connections) {
        compare(
                side + " heap with no connections",
                start.lastingHeapBytes(),
                end.lastingHeapBytes(),
                RESIDUE_SLACK_BYTES + TABLE_BYTES_PER_CONNECTION * connections);
    }

    /**
     * The first quarter of the samples is warm-up. The least of the last quarter is compared with the median of the
     * second: messages in flight come and go, but a leak lifts the floor.
     */
    void judgeMemory(String side, List<Sample> samples) {
        judgeGrowth(side + " heap without buffers", samples, HEAP_SLACK_BYTES, Sample::lastingHeapBytes);
        judgeGrowth(side + " native memory", samples, NATIVE_SLACK_BYTES, sample -> sample.get(Figure.NATIVE_BYTES));
        judgeGrowth(side + " resident set", samples, RESIDENT_SLACK_BYTES, sample -> sample.get(Figure.RESIDENT_BYTES));
    }

    private void judgeGrowth(String what, List<Sample> samples, long slackBytes, ToLongFunction<Sample> bytes) {
        int quarter = samples.size() / 4;
        long[] earlyBytes = samples.subList(quarter, 2 * quarter).stream()
                .mapToLong(bytes)
                .sorted()
                .toArray();
        long early = earlyBytes[quarter / 2];
        long late = samples.stream()
                .skip(samples.size() - quarter)
                .mapToLong(bytes)
                .min()
                .orElseThrow();
        compare(what, early, late, slackBytes);
    }

    private void compare(String what, long early, long late, long slackBytes) {
        find(
                late - early <= slackBytes,
                "%s: %s MiB early, %s late; it may grow by %s"
                        .formatted(what, mebibytes(early), mebibytes(late), mebibytes(slackBytes)));
    }

    private void find(boolean good, String finding) {
        passed &= good;
        out.println((good ? "ok    " : "FAIL  ") + finding);
    }
}
