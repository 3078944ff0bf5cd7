package io.gyre.benchmarks.contenders;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;

/** A virtual thread and a blocking socket for each connection. */
record ThreadClients(Calling calling, int port, Tally answers) {
    void start() {
        for (int i = 0; i < calling.connections(); i++) {
            Thread.startVirtualThread(this::call);
        }
    }

    private void call() {
        byte[] frame = new byte[calling.bytes()];
        try (var socket = new Socket(InetAddress.ofLiteral(Setup.HOST), port)) {
            var frames = new ThreadServers.Frames(socket);
            while (true) {
                for (int i = 0; i < calling.depth(); i++) {
                    frames.send(frame);
                }
                for (int i = 0; i < calling.depth(); i++) {
                    Tally.check(frames.receive().length == frame.length);
                }
                answers.add(calling.depth());
            }
        } catch (IOException e) {
            Tally.fail(e);
        }
    }
}
