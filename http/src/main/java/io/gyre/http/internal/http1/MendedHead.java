package io.gyre.http.internal.http1;

import io.gyre.http.internal.message.Syntax;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A response's head or trailers, with the oddities of real servers and devices put into the form that the strict parser takes. What is ambiguous is left for that to refuse.
 *
 * @param doubtful whether a field that frames the body was changed
 */
record MendedHead(String text, boolean doubtful) {
    private static final Pattern LINE_END = Pattern.compile("\r?\n");
    private static final Pattern STATUS_LINE = Pattern.compile("(?i)http/(1\\.\\d) (\\d{3})(?:[ \\t][^\\r\\x00]*+)?");
    private static final Pattern FRAMING = Pattern.compile("(?i)content-length|transfer-encoding");

    /** A NUL or a CR is not among them, since others may take that for an end. */
    private static final Pattern CONTROL = Pattern.compile("[\\x01-\\x08\\x0b\\x0c\\x0e-\\x1f\\x7f]");

    static MendedHead of(String head, boolean hasStatusLine) {
        String[] lines = LINE_END.split(head, -1);
        var out = new StringBuilder();
        boolean doubtful = false;
        int whole = lines.length - 1;
        for (int at = 0; at < whole; ) {
            var line = new StringBuilder(lines[at++]);
            if (hasStatusLine && at == 1) {
                Matcher status = STATUS_LINE.matcher(line);
                out.append(status.matches() ? "HTTP/" + status.group(1) + " " + status.group(2) : line)
                        .append("\r\n");
                continue;
            }
            String written = line.toString();
            while (at < whole && !line.isEmpty() && isContinued(lines[at])) {
                line.append(' ').append(lines[at++].replaceFirst("^[ \\t]++", ""));
            }
            int colon = line.indexOf(":");
            String name = colon < 0 ? "" : line.substring(0, colon).trim();
            boolean framing = FRAMING.matcher(name).matches();
            if (!Syntax.isToken(name) || isContinued(written) || line.indexOf("\r") >= 0 || line.indexOf("\0") >= 0) {
                out.append(line).append("\r\n");
            } else {
                String value = line.substring(colon + 1);
                String field = name + ":"
                        + (framing
                                ? single(name, value)
                                : CONTROL.matcher(value).replaceAll(" "));
                doubtful |= framing && !field.equals(written);
                out.append(field).append("\r\n");
            }
        }
        return new MendedHead(out.append(lines[whole]).toString(), doubtful);
    }

    private static boolean isContinued(String line) {
        return !line.isEmpty() && Syntax.isBlank(line.charAt(0));
    }

    /** A length that a proxy has joined to its own repetition. */
    private static String single(String name, String value) {
        List<String> lengths =
                Stream.of(value.split(",", -1)).map(String::trim).distinct().toList();
        return name.equalsIgnoreCase("content-length") && value.contains(",") && lengths.size() == 1
                ? lengths.getFirst()
                : value;
    }
}
