package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.LoopBenchmarks;
import io.gyre.benchmarks.contenders.ParserBenchmarks;
import java.util.List;
import java.util.stream.Stream;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** One of {@link LoopBenchmarks} or {@link ParserBenchmarks}, by the clock. Each round is a fork of JMH's. */
record InProcess(String method, int pendingTimers) implements Trial {
    @Override
    public Unit unit() {
        return Unit.RATE;
    }

    @Override
    public void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception {
        TimeValue length = TimeValue.milliseconds(rounds.length.toMillis());
        rounds.takeFew(
                contenders,
                i -> new Runner(new OptionsBuilder()
                                .include("Benchmarks." + method + "$")
                                .param("contender", contenders.get(i).name())
                                .param("pending", Integer.toString(pendingTimers))
                                .jvmArgs(Stream.concat(
                                                Child.FIXED_HEAP.stream(), contenders.get(i).jvmOptions().stream())
                                        .toArray(String[]::new))
                                .jvmArgsAppend("--sun-misc-unsafe-memory-access=allow")
                                .forks(1)
                                .warmupIterations(6)
                                .warmupTime(length)
                                .measurementIterations(2)
                                .measurementTime(length)
                                .shouldFailOnError(true)
                                .verbosity(VerboseMode.SILENT)
                                .build())
                        .runSingle()
                        .getPrimaryResult()
                        .getScore());
    }
}
