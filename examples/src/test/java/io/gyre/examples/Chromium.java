package io.gyre.examples;

import io.gyre.fixtures.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Starts a browser that can reach only loopback. */
final class Chromium {
    private Chromium() {}

    static Program start(String... arguments) throws IOException {
        Path profile = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "chromium");
        var options = Stream.of(
                "--headless",
                "--no-sandbox", // which cannot start in a container; the only page is our own
                "--disable-gpu",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--no-first-run",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--user-data-dir=" + profile,
                "--remote-debugging-port=0");
        return Program.start(
                "chromium", Stream.concat(options, Stream.of(arguments)).toArray(String[]::new));
    }
}
