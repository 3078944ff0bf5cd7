package io.gyre.benchmarks.contenders;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What a server needs to know besides its service.
 *
 * @param loops how many loops serve connections
 * @param boss whether one more accepts them
 * @param folder where {@link #pem} and {@link #file} are
 * @param upstreamPort where a proxy connects to
 */
public record Setup(int loops, boolean boss, Path folder, int upstreamPort) {
    /** Everything runs on loopback. */
    public static final String HOST = "127.0.0.1";

    /** The key and the certificate. */
    public Path pem(Service service) {
        return folder.resolve(service == Service.TLS_RSA_ECHO ? "rsa.pem" : "identity.pem");
    }

    /** What {@link Service#FILE} sends. */
    public Path file() {
        return folder.resolve("file");
    }

    /** The order to {@link Launcher} that starts these services. */
    public String order(List<Service> services) {
        String names = services.stream().map(Service::name).collect(Collectors.joining(","));
        return String.join(" ", "serve", names, "" + loops, "" + boss, "" + upstreamPort, folder.toString());
    }
}
