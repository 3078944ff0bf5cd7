package io.gyre.http.internal.message;

import io.gyre.http.Headers;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads {@code Accept-Encoding} (RFC 9110, section 12.5.3). */
public final class Preferences {
    private Preferences() {}

    /** Of what is offered, that which the client likes most; the earlier of equals. Null if it prefers none. */
    public static <T> @Nullable T choose(Headers request, List<T> offered, Function<T, String> coding) {
        List<String> items = request.items("accept-encoding");
        T best = null;
        double most = 0;
        for (T offer : items.isEmpty() ? List.<T>of() : offered) {
            double weight = weightOf(items, coding.apply(offer), weightOf(items, "*", 0));
            if (weight > most) {
                best = offer;
                most = weight;
            }
        }
        return most >= weightOf(items, "identity", 0) ? best : null;
    }

    /** With a {@code Vary} that names it. */
    public static Headers varying(Headers response) {
        return response.contains("vary", "accept-encoding") || response.contains("vary", "*")
                ? response
                : response.with("vary", "accept-encoding");
    }

    private static double weightOf(List<String> items, String coding, double otherwise) {
        for (String item : items) {
            String[] parts = item.split(";", 2);
            if (parts[0].strip().equalsIgnoreCase(coding)) {
                String weight = parts.length == 1
                        ? "1"
                        : parts[1].substring(parts[1].indexOf('=') + 1).strip();
                try {
                    return Double.parseDouble(weight);
                } catch (NumberFormatException malformed) {
                    return 0;
                }
            }
        }
        return otherwise;
    }
}
