package io.gyre.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.Writer;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class VerdictTest {
    private static final long STEP_BYTES = 64L << 20;

    @ParameterizedTest
    @EnumSource(names = {"HEAP_BYTES", "NATIVE_BYTES", "RESIDENT_BYTES"})
    void steadyGrowthFailsButWarmUpAndSpikesDoNot(Figure figure) {
        assertThat(isFlat(figure, i -> i * STEP_BYTES)).isFalse();
        assertThat(isFlat(figure, i -> Math.min(i, 3) * STEP_BYTES)).isTrue();
        assertThat(isFlat(figure, i -> i >= 10 ? STEP_BYTES : 0)).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN", "MADE", "DESCRIPTORS", "POOL_USED_BYTES", "BUDGET_BYTES"})
    void anythingLeftAfterTheDrainFails(Figure figure) {
        var start = new Sample(Map.of());
        assertThat(passes(verdict -> verdict.judgeDrain("server", start, start)))
                .isTrue();
        assertThat(passes(verdict -> verdict.judgeDrain("server", start, new Sample(Map.of(figure, 1L)))))
                .isFalse();
    }

    @Test
    void heapThatOutlivesTheConnectionsFailsUnlessItIsInThePools() {
        var start = new Sample(Map.of());
        var leaked = new Sample(Map.of(Figure.HEAP_BYTES, STEP_BYTES));
        var pooled = new Sample(Map.of(Figure.HEAP_BYTES, STEP_BYTES, Figure.POOL_FREE_BYTES, STEP_BYTES));
        assertThat(passes(verdict -> verdict.judgeResidue("server", start, leaked, 15_000)))
                .isFalse();
        assertThat(passes(verdict -> verdict.judgeResidue("server", start, pooled, 15_000)))
                .isTrue();
    }

    @Test
    void oneErrorOnEitherSideFails() {
        var clean = new Sample(Map.of(Figure.CHECKED_BYTES, 1L));
        var faulty = new Sample(Map.of(Figure.CHECKED_BYTES, 1L, Figure.ERRORS, 1L));
        assertThat(passes(verdict -> verdict.judgeTraffic(clean, clean))).isTrue();
        assertThat(passes(verdict -> verdict.judgeTraffic(faulty, clean))).isFalse();
        assertThat(passes(verdict -> verdict.judgeTraffic(clean, faulty))).isFalse();
    }

    private static boolean isFlat(Figure figure, IntToLongFunction bytes) {
        var samples = IntStream.range(0, 12)
                .mapToObj(i -> new Sample(Map.of(figure, bytes.applyAsLong(i))))
                .toList();
        return passes(verdict -> verdict.judgeMemory("server", samples));
    }

    private static boolean passes(Consumer<Verdict> judge) {
        var verdict = new Verdict(new PrintWriter(Writer.nullWriter()));
        judge.accept(verdict);
        return verdict.hasPassed();
    }
}
