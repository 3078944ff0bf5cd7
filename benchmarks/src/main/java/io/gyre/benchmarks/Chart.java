package io.gyre.benchmarks;

import java.util.List;
import java.util.Locale;

/** The README's chart: Gyre's lead over Netty in the headline rows, as SVG. */
final class Chart {
    private static final int LEFT = 290;
    private static final int WIDTH = 380;
    private static final int TOP = 44;
    private static final int STEP = 26;

    private record Bar(String row, String label) {}

    private static final List<Bar> BARS = List.of(
            new Bar("frames", "Small pipelined frames"),
            new Bar("frames-no-flag", "… without the native-access flag"),
            new Bar("http-pipelined", "Pipelined HTTP"),
            new Bar("http-pipelined-no-flag", "… without the native-access flag"),
            new Bar("offload", "Frames handled off the loop"),
            new Bar("websocket", "WebSocket messages"),
            new Bar("https-pipelined", "Pipelined HTTPS"),
            new Bar("http", "HTTP, one request in flight"),
            new Bar("echo", "Echo, one message in flight"),
            new Bar("tls-handshake", "TLS handshakes"));

    private Chart() {}

    static String of(Table table) {
        List<Bar> bars =
                BARS.stream().filter(bar -> table.lead(bar.row).isPresent()).toList();
        double most = bars.stream()
                .mapToDouble(bar -> table.lead(bar.row).orElseThrow())
                .reduce(1, Math::max);
        int bottom = TOP + STEP * bars.size();
        var svg = new StringBuilder(format("""
                <svg xmlns="http://www.w3.org/2000/svg" width="740" height="%d" font-family="sans-serif" font-size="14">
                <rect width="100%%" height="100%%" fill="#fff"/>
                <text x="12" y="26" font-weight="bold">Answers for each second of CPU, as a multiple of Netty's</text>
                """, bottom + 30));
        for (int i = 0; i < bars.size(); i++) {
            Bar bar = bars.get(i);
            double lead = table.lead(bar.row).orElseThrow();
            int top = TOP + STEP * i;
            long width = Math.round(WIDTH * lead / most);
            svg.append(format(
                    """
                    <text x="%d" y="%d" text-anchor="end">%s</text>
                    <rect x="%d" y="%d" width="%d" height="18" fill="%s"/>
                    <text x="%d" y="%d">%.2f×</text>
                    """,
                    LEFT - 10,
                    top + 14,
                    bar.label,
                    LEFT,
                    top,
                    width,
                    bar.row.endsWith("-no-flag") ? "#8fb8de" : "#1f6fb2",
                    LEFT + Math.max(width, Math.round(WIDTH / most)) + 6,
                    top + 14,
                    lead));
        }
        long netty = LEFT + Math.round(WIDTH / most);
        return svg + format("""
                <path d="M%d %dV%d" stroke="#222" stroke-dasharray="4 3"/>
                <text x="%d" y="%d" text-anchor="middle">Netty</text>
                </svg>
                """, netty, TOP - 6, bottom, netty, bottom + 18);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String template, Object... values) {
        return String.format(Locale.ROOT, template, values);
    }
}
