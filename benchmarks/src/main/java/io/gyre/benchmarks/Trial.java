package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import java.util.List;

/** A way of measuring. */
interface Trial {
    Unit unit();

    /** Gets the contenders ready, and has {@code rounds} measure them. */
    void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception;
}
