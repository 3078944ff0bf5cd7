package io.gyre.benchmarks;

import io.gyre.benchmarks.Rounds.Figure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The table of current figures, which lives in a page of the manual. Rows that are not run again keep their lines. */
final class Table {
    private static final String HEAD =
            "| Row | Work | Gyre | Netty | Best other peer | Lead |\n|---|---|--:|--:|--:|--:|\n";
    private static final Pattern BLOCK = Pattern.compile("(?s)(<!-- figures -->\n).*(<!-- end of figures -->)");
    private static final Pattern LINE = Pattern.compile("(?m)^\\| `([^`]+)` \\|.*\\| ([\\d.]+)× \\|$");

    /** The rows that matter to most users, which come first. */
    private static final Set<String> MAIN = Set.of(
            "frames",
            "echo",
            "offload",
            "http-pipelined",
            "http",
            "gateway",
            "websocket",
            "h2",
            "grpc",
            "tls-handshake",
            "proxy-64k",
            "idle-heap");

    private final Path page;
    private final Map<String, String> lines = new HashMap<>();

    Table(Path page) throws IOException {
        this.page = page;
        LINE.matcher(Files.readString(page)).results().forEach(line -> lines.put(line.group(1), line.group()));
    }

    /** Enters a row's figures, Gyre's first, and returns its line. */
    String enter(Row row, List<Figure> figures) {
        Unit unit = row.trial().unit();
        Figure own = figures.getFirst();
        List<Figure> peers = figures.stream()
                .skip(1)
                .sorted(Comparator.comparingDouble(peer -> unit.lead(own.median(), peer.median())))
                .toList();
        Predicate<Figure> isNetty = peer -> peer.contender().family.equals("Netty");
        Figure netty = peers.stream().filter(isNetty).findFirst().orElseThrow();
        String other = peers.stream()
                .filter(isNetty.negate())
                .findFirst()
                .map(peer -> peer.contender().family + " " + unit.format(peer.median()))
                .orElse("");
        // Rounded down, so that a row which shows its target has met it.
        double lead = Math.floor(100 * unit.lead(own.median(), netty.median())) / 100;
        boolean met = row.ceiling() > 0 ? own.median() < row.ceiling() : lead >= row.lead();
        String target = row.ceiling() > 0 ? "under " + unit.format(row.ceiling()) : row.lead() + "×";
        String line = String.format(
                Locale.ROOT,
                "| `%s` | %s | %s | %s | %s | %.2f× |",
                row.name(),
                row.work(),
                show(own, unit),
                show(netty, unit),
                other,
                lead);
        lines.put(row.name(), line);
        return line + (met ? "" : " misses its target of " + target);
    }

    /** Gyre's lead over Netty in a row, if that has ever been run. */
    OptionalDouble lead(String name) {
        Matcher line = LINE.matcher(lines.getOrDefault(name, ""));
        return line.matches() ? OptionalDouble.of(Double.parseDouble(line.group(2))) : OptionalDouble.empty();
    }

    void save(List<Row> order, String hardware) throws IOException {
        Map<Boolean, String> parts = order.stream()
                .filter(row -> lines.containsKey(row.name()))
                .collect(Collectors.partitioningBy(
                        row -> MAIN.contains(row.name()),
                        Collectors.mapping(row -> lines.get(row.name()) + "\n", Collectors.joining())));
        String body = "\n" + hardware + "\n\n" + HEAD + parts.get(true) + "\n### More rows\n\n" + HEAD
                + parts.get(false) + "\n";
        Files.writeString(
                page, BLOCK.matcher(Files.readString(page)).replaceFirst("$1" + Matcher.quoteReplacement(body) + "$2"));
    }

    private static String show(Figure figure, Unit unit) {
        return unit.format(figure.median()) + " ±" + Math.round(100 * figure.spread()) + "%";
    }
}
