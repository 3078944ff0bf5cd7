package io.gyre.examples;

import io.gyre.loop.EventLoopGroup;
import picocli.CommandLine.Option;

/** The options of every example that listens. */
final class ListenOptions {
    @Option(names = "--port", description = "The port to listen on; 0 picks a free one.")
    int port = 8007;

    @Option(names = "--host", description = "The address to listen on.")
    String host = "127.0.0.1";

    @Option(names = "--loops", description = "How many loops serve clients.")
    int loops = Runtime.getRuntime().availableProcessors();

    void announce(int boundPort, EventLoopGroup group) {
        System.out.println("Listening on " + host + " port " + boundPort + ", with " + group.transport());
    }
}
