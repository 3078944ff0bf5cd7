package io.gyre.benchmarks.contenders;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** Frames, with a virtual thread and buffered streams for each connection. It flushes when its input has run dry. */
final class ThreadServers implements Servers {
    /** Streams over a socket, which can tell without a system call whether more input is at hand. */
    static final class Frames extends BufferedInputStream {
        /** So that the largest frame and its header take one call. */
        private static final int BUFFER_BYTES = 64 * 1024 + Integer.BYTES;

        private final DataInputStream input;
        private final DataOutputStream output;

        Frames(Socket socket) throws IOException {
            super(socket.getInputStream(), BUFFER_BYTES);
            socket.setTcpNoDelay(true);
            input = new DataInputStream(this);
            output = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), BUFFER_BYTES));
        }

        byte[] receive() throws IOException {
            if (pos == count) {
                output.flush();
            }
            byte[] frame = new byte[input.readInt()];
            input.readFully(frame);
            return frame;
        }

        void send(byte[] frame) throws IOException {
            output.writeInt(frame.length);
            output.write(frame);
        }
    }

    @Override
    public int bind(Service service) throws IOException {
        var listener = new ServerSocket(0, 4096, InetAddress.ofLiteral(Setup.HOST));
        Thread.startVirtualThread(() -> {
            try {
                while (true) {
                    Socket socket = listener.accept();
                    Thread.startVirtualThread(() -> serve(socket));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        return listener.getLocalPort();
    }

    private static void serve(Socket socket) {
        try (socket) {
            var frames = new Frames(socket);
            while (true) {
                frames.send(frames.receive());
            }
        } catch (IOException reset) {
            // The load ends each round by resetting its connections.
        }
    }
}
