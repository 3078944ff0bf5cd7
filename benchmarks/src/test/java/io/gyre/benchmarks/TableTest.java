package io.gyre.benchmarks;

import static io.gyre.benchmarks.contenders.Contender.ACTIVEJ;
import static io.gyre.benchmarks.contenders.Contender.VERTX;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.benchmarks.Rounds.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The table and the chart, from figures that are made up. */
class TableTest {
    private static final Trial RATE = new ServerRate(Layout.ONE_LOOP, null);
    private static final Row FRAMES = new Row("frames", 2, "small", RATE);
    private static final Row ECHO = new Row("echo", 1, "raw", RATE);

    private Path page;
    private Table table;

    @BeforeEach
    void openAnEmptyPage(@TempDir Path folder) throws IOException {
        page = Files.writeString(folder.resolve("page.md"), "Before\n<!-- figures -->\n<!-- end of figures -->\nAfter");
        table = new Table(page);
    }

    @Test
    void theBestNettyAndTheBestOtherPeerAreShown() {
        assertThat(enter(FRAMES.beside(ACTIVEJ, VERTX), 6e6, 1e6, 2e6, 4000, 5000))
                .isEqualTo("| `frames` | small | 6M/s ±5% | 2M/s ±5% | Vert.x 5k/s | 3.00× |");
    }

    @Test
    void aLeadJustShortOfItsTargetIsMissedAndNotRoundedUp() {
        assertThat(enter(FRAMES, 1999, 1000, 1000)).endsWith("| 1.99× | misses its target of 2.0×");
        assertThat(enter(FRAMES, 2000, 1000, 1000)).endsWith("| 2.00× |");
    }

    @Test
    void ofBytesAndTimesLessIsBetterAndACeilingReplacesTheLead() {
        var heap = new Row("heap", 3, "idle", new Footprint(Footprint.Part.HEAP, false));
        assertThat(enter(heap, 500, 4000, 2000)).endsWith("| 500 B ±5% | 2 kB ±5% |  | 4.00× |");
        Row delay = new Row("delay", 1, "p99", new Latency(Layout.ONE_LOOP, 1, null, Latency.Rate.fixed(1), 99, null))
                .below(1e6);
        assertThat(enter(delay, 5e5, 2.5e5, 1e6)).endsWith("| 0.50× |");
        assertThat(enter(delay, 1e6, 9e6, 8e6)).endsWith("| 8.00× | misses its target of under 1 ms");
    }

    @Test
    void rowsThatAreNotRunAgainKeepTheirLinesAndThoseThatAreGoneLoseThem() throws IOException {
        var gone = new Row("gone", 1, "old", RATE);
        String kept = enter(FRAMES, 2, 1, 1);
        enter(ECHO, 1, 1, 1);
        enter(gone, 1, 1, 1);
        table.save(List.of(gone, FRAMES, ECHO), "Old hardware.");

        table = new Table(page);
        String fresh = enter(ECHO, 2, 1, 1);
        table.save(List.of(ECHO, FRAMES), "Hardware for $1.");
        assertThat(Files.readString(page))
                .startsWith("Before\n<!-- figures -->\n\nHardware for $1.\n\n| Row |")
                .contains("--:|\n" + fresh + "\n" + kept + "\n\n### More rows")
                .endsWith("--:|\n\n<!-- end of figures -->\nAfter");
    }

    @Test
    void theChartHasABarToScaleForEachHeadlineRowThatWasRun() {
        enter(ECHO, 1, 2, 2);
        enter(FRAMES, 4, 1, 1);
        enter(new Row("minor", 1, "no headline", RATE), 9, 1, 1);
        assertThat(Chart.of(table))
                .containsSubsequence("frames", "width=\"380\"", "4.00×", "Echo", "width=\"48\"", "0.50×", "M385 ")
                .doesNotContain("9.00×", "HTTP");
    }

    private String enter(Row row, double... medians) {
        return table.enter(
                row,
                IntStream.range(0, medians.length)
                        .mapToObj(i -> new Figure(row.contenders().get(i), medians[i], 0.05))
                        .toList());
    }
}
