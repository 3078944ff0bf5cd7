package io.gyre.http;

import static io.gyre.http.internal.message.Messages.isHead;

import io.gyre.buffer.FileRegion;
import io.gyre.http.internal.files.Conditions;
import io.gyre.http.internal.files.MediaTypes;
import io.gyre.http.internal.message.Preferences;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.FileSystemAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Serves a folder's files, with types, validators and ranges. Nothing outside the folder is served, also by way of a link, and
 * no name that begins with a dot but {@code .well-known}. It is immutable, and any thread may call it. It asks the file system
 * on the calling thread, so offload it if that can be slow.
 */
public final class StaticFiles implements HttpHandler {
    private static final Response NOT_FOUND = Response.ofText(404, "there is no such file\n");
    private static final Pattern HIDDEN = Pattern.compile("(^|/)\\.(?!well-known(/|$))");
    private static final List<Variant> VARIANTS =
            List.of(new Variant("br", ".br"), new Variant("zstd", ".zst"), new Variant("gzip", ".gz"));

    private final Path root;
    private final String prefix;
    private final String cacheControl;

    private record Variant(String coding, String suffix) {}

    private record Found(Path path, BasicFileAttributes attributes) {}

    private StaticFiles(Path root, String prefix, String cacheControl) {
        this.root = root;
        this.prefix = prefix;
        this.cacheControl = cacheControl;
    }

    /** The files of a folder. That may be a link, which is followed anew for each request. */
    public static StaticFiles of(Path folder) throws IOException {
        if (!Files.readAttributes(folder, BasicFileAttributes.class).isDirectory()) {
            throw new NotDirectoryException(folder.toString());
        }
        return new StaticFiles(folder.toAbsolutePath(), "", "no-cache");
    }

    /** The files of a folder among a class's resources, such as {@code "/public"}. A jar needs the module {@code jdk.zipfs}. */
    public static StaticFiles ofResources(Class<?> owner, String folder) throws IOException {
        URL found = owner.getResource(folder);
        if (found == null) {
            throw new NoSuchFileException(folder, null, "it is not among the resources of " + owner.getName());
        }
        try {
            return of(open(found.toURI()));
        } catch (URISyntaxException e) {
            throw new IOException(e);
        }
    }

    private static Path open(URI uri) throws IOException {
        try {
            return uri.getScheme().equals("jar")
                    ? FileSystems.newFileSystem(uri, Map.of()).provider().getPath(uri)
                    : Path.of(uri);
        } catch (FileSystemAlreadyExistsException open) {
            return Path.of(uri);
        }
    }

    /** These files under a path, such as {@code /static}. Other paths get a 404. */
    public StaticFiles under(String path) {
        if (!path.startsWith("/")) {
            throw new IllegalArgumentException("the path must begin with a slash, but is " + path);
        }
        return new StaticFiles(root, path.replaceFirst("/+$", ""), cacheControl);
    }

    /** These files with another {@code Cache-Control}. By default {@code no-cache}: a cache asks, and mostly gets a 304. */
    public StaticFiles cacheControl(String value) {
        var _ = Headers.of("cache-control", value);
        return new StaticFiles(root, prefix, value);
    }

    /** A folder is answered with its {@code index.html}. */
    @Override
    public Response handle(Request request) {
        String path = request.path();
        String rest = path.startsWith(prefix) ? path.substring(prefix.length()) : "?";
        if (!(rest.isEmpty() || rest.startsWith("/")) || HIDDEN.matcher(rest).find()) {
            return NOT_FOUND;
        }
        String name = (rest.endsWith("/") ? rest + "index.html" : rest).replaceFirst("^/", "");
        try {
            Path base = root.toRealPath();
            Found file = find(base, name);
            if (file == null
                    || (file.attributes.isDirectory() && find(base, name + "/index.html") == null && !name.isEmpty())) {
                return NOT_FOUND;
            } else if (!request.method().equals("GET") && !isHead(request)) {
                return Response.ofText(405, "files can only be read\n").header("allow", "GET, HEAD");
            }
            return file.attributes.isDirectory() ? redirect(request) : serve(request, base, name, file);
        } catch (IOException | InvalidPathException unreadable) {
            return NOT_FOUND;
        }
    }

    private static @Nullable Found find(Path base, String name) throws IOException {
        Path named = base.resolve(name);
        if (!Files.exists(named)) {
            return null;
        }
        Path real = named.toRealPath();
        return real.startsWith(base) ? new Found(real, Files.readAttributes(real, BasicFileAttributes.class)) : null;
    }

    /** Relative, so that it cannot name another host and holds behind a proxy. */
    private static Response redirect(Request request) {
        String path = request.rawPath();
        String query = request.rawQuery() == null ? "" : "?" + request.rawQuery();
        return Response.of(301).header("location", "./" + path.substring(path.lastIndexOf('/') + 1) + "/" + query);
    }

    private Response serve(Request request, Path base, String name, Found plain) throws IOException {
        Headers headers = Headers.of(
                "content-type", MediaTypes.of(name),
                "x-content-type-options", "nosniff",
                "cache-control", cacheControl,
                "vary", "accept-encoding",
                "accept-ranges", "bytes");
        List<Variant> untried = new ArrayList<>(VARIANTS);
        for (Variant next;
                (next = Preferences.choose(request.headers(), untried, Variant::coding)) != null;
                untried.remove(next)) {
            Found packed = find(base, name + next.suffix);
            // One that is older than the file is out of date.
            if (packed != null && secondsOf(packed) >= secondsOf(plain)) {
                return answer(request, packed, headers.with("content-encoding", next.coding));
            }
        }
        return answer(request, plain, headers);
    }

    private static long secondsOf(Found file) {
        return file.attributes.lastModifiedTime().to(TimeUnit.SECONDS);
    }

    private static Response answer(Request request, Found file, Headers headers) throws IOException {
        FileRegion region = FileRegion.of(file.path);
        // A reproducible build gives every entry of a jar the same time, in every version.
        boolean zipped = file.path.getFileSystem().supportedFileAttributeViews().contains("zip");
        long version = zipped
                ? (Long) Files.getAttribute(file.path, "zip:crc")
                : file.attributes.lastModifiedTime().to(TimeUnit.MICROSECONDS);
        String tag = "\"" + Long.toHexString(version) + "-" + Long.toHexString(region.size()) + "\"";
        return new Conditions(tag, zipped ? null : Instant.ofEpochSecond(secondsOf(file)))
                .answer(request, headers, region);
    }
}
