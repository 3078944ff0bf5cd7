package io.gyre.examples;

import io.gyre.fixtures.Program;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;

/** An example running in a child JVM. */
final class ExampleProcess extends Program {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    /** Starts {@link Main} with arguments that are separated by spaces. */
    ExampleProcess(String arguments, String... jvmOptions) throws IOException {
        super(java(List.of(jvmOptions), Main.class.getName(), arguments.split(" ", -1)));
    }

    /** Waits until it listens. */
    int port() throws Exception {
        return Integer.parseInt(awaitOutput("Listening on \\S+ port (\\d+),"));
    }

    String url(String scheme, String path) throws Exception {
        return scheme + "://127.0.0.1:" + port() + path;
    }

    Socket connect() throws Exception {
        var socket = new Socket(LOOPBACK, port());
        socket.setSoTimeout(PATIENCE_SECONDS * 1000);
        return socket;
    }
}
