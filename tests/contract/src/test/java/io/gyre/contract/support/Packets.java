package io.gyre.contract.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.channel.Initializer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Builds what a plain socket sends to a pipeline, and collects the answer. */
public final class Packets {
    private Packets() {}

    public static byte[] text(String text) {
        return text.getBytes(UTF_8);
    }

    /** The body after its four-byte length. */
    public static byte[] frame(byte[] body) {
        return ByteBuffer.allocate(4 + body.length)
                .putInt(body.length)
                .put(body)
                .array();
    }

    public static byte[] frames(String... bodies) {
        return join(List.of(bodies).stream().map(body -> frame(text(body))).toArray(byte[][]::new));
    }

    public static byte[] join(byte[]... parts) {
        var all = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            all.writeBytes(part);
        }
        return all.toByteArray();
    }

    /** Sends the request in one write and then EOF, while reading up to the server's EOF. */
    public static byte[] exchange(Socket socket, byte[] request) throws Exception {
        var sent = new CompletableFuture<Void>();
        Thread.ofVirtual().start(() -> {
            try {
                socket.getOutputStream().write(request);
                socket.shutdownOutput();
                sent.complete(null);
            } catch (IOException e) {
                sent.completeExceptionally(e);
            }
        });
        byte[] answer = socket.getInputStream().readAllBytes();
        Rig.await(sent);
        return answer;
    }

    public static byte[] exchange(Rig rig, Initializer server, byte[] request) throws Exception {
        return exchange(rig.connect(rig.serve(server)), request);
    }

    public static String exchange(Rig rig, Initializer server, String request) throws Exception {
        return new String(exchange(rig, server, text(request)), UTF_8);
    }
}
