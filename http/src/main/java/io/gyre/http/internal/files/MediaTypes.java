package io.gyre.http.internal.files;

import java.net.URLConnection;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The JDK's table of file names' endings, and the web's that it lacks. */
public final class MediaTypes {
    private static final Map<String, String> MORE = Map.of(
            "mjs", "text/javascript",
            "map", "application/json",
            "webmanifest", "application/manifest+json",
            "ico", "image/x-icon",
            "avif", "image/avif",
            "woff", "font/woff",
            "woff2", "font/woff2",
            "ttf", "font/ttf",
            "otf", "font/otf");

    private MediaTypes() {}

    public static String of(String name) {
        String ending = name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
        String type =
                MORE.containsKey(ending) ? MORE.get(ending) : URLConnection.guessContentTypeFromName("a." + ending);
        return type != null && type.startsWith("text/")
                ? type + "; charset=utf-8"
                : Objects.requireNonNullElse(type, "application/octet-stream");
    }
}
