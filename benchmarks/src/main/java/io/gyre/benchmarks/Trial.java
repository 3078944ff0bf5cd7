package io.gyre.benchmarks;

import java.util.List;
import io.gyre.benchmarks.contenders.Contender;

/** A way of measuring. */
interface Trial {
    Unit unit();

    /** Gets the contenders ready, and has {@code rounds} measure them. */
    void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception;
}
