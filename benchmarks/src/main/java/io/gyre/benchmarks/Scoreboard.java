package io.gyre.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.logging.Level;
import java.util.logging.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Times Gyre beside its peers, and keeps the manual's figures. */
@Command(
        name = "./run bench",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        description = "Times Gyre beside its peers. It needs Linux, and nothing else running.")
public final class Scoreboard implements Callable<Integer> {
    @Parameters(paramLabel = "NAME", description = "The rows to run; one that ends with * is a prefix. By default all.")
    List<String> names = List.of();

    @Option(names = "--list", description = "Name the rows, and run none.")
    boolean list;

    @Option(names = "--rounds", description = "How many rounds count.")
    int rounds = 5;

    @Option(names = "--round-ms", description = "How long a round is.")
    int roundMillis = 500;

    @Option(names = "--no-save", description = "Leave the table and the chart as they are.")
    boolean noSave;

    @Option(names = "--docs", hidden = true)
    Path docs = Path.of("docs");

    private Scoreboard() {}

    /** Runs the rows, and exits with 1 if one could not be measured. A missed target is only marked. */
    public static void main(String[] args) {
        Logger.getLogger("").setLevel(Level.WARNING);
        System.exit(new CommandLine(new Scoreboard()).execute(args));
    }

    @Override
    public Integer call() throws Exception {
        List<Row> all = Rows.all();
        for (String name : names) {
            if (all.stream().noneMatch(row -> matches(name, row))) {
                System.err.println("There is no row '" + name + "'; --list names them.");
                return 2;
            }
        }
        if (rounds < 1 || roundMillis < 1) {
            System.err.println("--rounds and --round-ms must be at least 1.");
            return 2;
        }
        List<Row> chosen = all.stream()
                .filter(row -> names.isEmpty() || names.stream().anyMatch(name -> matches(name, row)))
                .toList();
        if (list) {
            chosen.forEach(row -> System.out.printf("%-24s%s%n", row.name(), row.work()));
            return 0;
        }
        return run(chosen, all);
    }

    private int run(List<Row> chosen, List<Row> all) throws Exception {
        var table = new Table(docs.resolve("performance.md"));
        int status = 0;
        try (var workshop = new Workshop()) {
            for (int i = 0; i < chosen.size(); i++) {
                Row row = chosen.get(i);
                System.err.printf(
                        "%tT %s (%d of %d)%n", LocalTime.now(ZoneId.systemDefault()), row.name(), i + 1, chosen.size());
                var taken = new Rounds(
                        rounds, Duration.ofMillis(roundMillis), row.trial().unit());
                try {
                    row.trial().run(row.contenders(), workshop, taken);
                    System.out.println(table.enter(row, taken.figures()));
                } catch (IOException | RuntimeException e) {
                    Logger.getGlobal().log(Level.SEVERE, row.name() + " could not be measured", e);
                    status = 1;
                }
                if (!noSave) {
                    table.save(all, hardware());
                    Files.writeString(docs.resolve("lead.svg"), Chart.of(table));
                }
            }
        }
        return status;
    }

    private static boolean matches(String name, Row row) {
        return name.endsWith("*")
                ? row.name().startsWith(name.substring(0, name.length() - 1))
                : row.name().equals(name);
    }

    private static String hardware() {
        return "Measured on %d %s cores, with Linux %s and JDK %s."
                .formatted(
                        Cpus.count(),
                        System.getProperty("os.arch"),
                        System.getProperty("os.version").replaceAll("^(\\d+\\.\\d+).*", "$1"),
                        System.getProperty("java.version"));
    }
}
