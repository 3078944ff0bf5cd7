package io.gyre.websocket;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a handshake agrees on {@link Compression}.
 *
 * @param serverWindowBits the limit that the client has put on the server's window, if any
 */
record DeflateTerms(@Nullable String serverWindowBits) {
    static final String OFFER = "permessage-deflate; server_no_context_takeover; client_no_context_takeover";

    private static final Pattern PARAMETER = Pattern.compile("(?:server|client)_no_context_takeover"
            + "|client_max_window_bits|(?:server|client)_max_window_bits=(\"?)(?:8|9|1[0-5])\\1");

    /** A server's terms for the first of a client's extensions that it knows, or null. */
    static @Nullable DeflateTerms accepting(List<String> extensions) {
        for (String extension : extensions) {
            Map<String, String> offer = parameters(extension);
            if (offer != null) {
                return new DeflateTerms(offer.get("server_max_window_bits"));
            }
        }
        return null;
    }

    /** Whether a server may answer {@link #OFFER} with this extension. */
    static boolean answersOffer(String extension) {
        Map<String, String> agreed = parameters(extension);
        return agreed != null
                && agreed.containsKey("server_no_context_takeover")
                && !agreed.containsKey("client_max_window_bits");
    }

    String answer() {
        return serverWindowBits == null ? OFFER : OFFER + "; server_max_window_bits=" + serverWindowBits;
    }

    /** The JDK deflates only with the largest window. */
    boolean letsServerDeflate() {
        return serverWindowBits == null || serverWindowBits.equals("15");
    }

    /** The parameters of one offer or answer by name, or null if it is not a well-formed {@code permessage-deflate}. */
    private static @Nullable Map<String, String> parameters(String extension) {
        String[] parts =
                extension.replaceAll("[ \t]", "").toLowerCase(Locale.ROOT).split(";", -1);
        Map<String, String> parameters = new HashMap<>();
        for (int i = 1; i < parts.length; i++) {
            String[] pair = parts[i].replace("\"", "").split("=", 2);
            if (!PARAMETER.matcher(parts[i]).matches()
                    || parameters.put(pair[0], pair.length == 1 ? "" : pair[1]) != null) {
                return null;
            }
        }
        return parts[0].equals("permessage-deflate") ? parameters : null;
    }
}
