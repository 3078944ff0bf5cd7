package io.gyre.http.internal.message;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The parameters of a field such as {@code Content-Type}. */
public final class Parameters {
    /** Older clients escape a quote with a backslash, and browsers send a backslash as it is, also at the end. */
    private static final Pattern PARAMETER = Pattern.compile(
            ";[ \\t]*+([^\\s;=]++)[ \\t]*+=[ \\t]*+(?:\"((?:\\\\\"(?![ \\t]*+(?:;|$))|[^\"])*+)\"|([^\\s;]*+))");

    private Parameters() {}

    /** What a field's value has before its parameters, in lower case. */
    public static String typeOf(String field) {
        return field.substring(0, Target.endOf(field, ';', 0, field.length()))
                .strip()
                .toLowerCase(Locale.ROOT);
    }

    /** By their names in lower case. The first of a name counts. */
    public static Map<String, String> of(String field) {
        Map<String, String> found = new HashMap<>();
        for (Matcher next = PARAMETER.matcher(field); next.find(); ) {
            found.putIfAbsent(
                    next.group(1).toLowerCase(Locale.ROOT),
                    next.group(2) != null ? next.group(2).replace("\\\"", "\"") : next.group(3));
        }
        return found;
    }
}
