package io.gyre.testkit;

import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * All of a simulation's choices. Each seed first picks a temper, so that some networks are smooth and some misbehave at
 * every step: faults hide at both ends.
 */
final class RandomChoices {
    final RandomGenerator random;

    private final int splitPercent;
    private final int delayPercent;
    private final int pendingPercent;

    RandomChoices(long seed) {
        random = new SplittableRandom(seed);
        splitPercent = oneOf(0, 10, 50, 90);
        delayPercent = oneOf(0, 10, 40, 70);
        pendingPercent = oneOf(0, 50, 100);
    }

    /** How many of the bytes that could be moved are: at least one, and every order of magnitude as likely. */
    int portion(int most) {
        if (most <= 1 || !percent(splitPercent)) {
            return most;
        }
        return Math.clamp((long) Math.pow(most, random.nextDouble()), 1, most);
    }

    /** Whether something that could happen now is put off to a later turn. */
    boolean delays() {
        return percent(delayPercent);
    }

    /** Whether a call's outcome comes as an event, as on io_uring, and not at once. */
    boolean pends() {
        return percent(pendingPercent);
    }

    /** The size of a socket's buffer: what was asked for, or else any. */
    int bufferBytes(int asked) {
        return asked > 0 ? asked : oneOf(1 << 10, 1 << 13, 1 << 16, 1 << 18);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(choices.size() == 1 ? 0 : random.nextInt(choices.size()));
    }

    private int oneOf(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private boolean percent(int percent) {
        return random.nextInt(100) < percent;
    }
}
