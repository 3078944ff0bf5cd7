package io.gyre.contract.overload;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Bytes;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.Security;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/**
 * Many peers in a JVM of their own, so that their memory is not the test's. All send what the test tells them to, and
 * read nothing but handshakes.
 */
final class Puppets implements AutoCloseable {
    /** @param port where to connect to, or 0 to listen */
    private record Cast(int count, int port, boolean tls, boolean answersUpgrade) implements Serializable {}

    private final Program program;
    private final Socket control;
    private final ObjectOutputStream orders;
    private final DataInputStream replies;

    Puppets() throws IOException {
        try (var listener = new ServerSocket(0, 1, Rig.LOOPBACK)) {
            program = new Program(Program.java(
                    List.of("-XX:+UseSerialGC"), Puppets.class.getName(), Integer.toString(listener.getLocalPort())));
            control = listener.accept();
        }
        control.setTcpNoDelay(true);
        orders = new ObjectOutputStream(control.getOutputStream());
        replies = new DataInputStream(control.getInputStream());
        orders.writeObject(TlsFlavour.LOCALHOST.key());
        orders.writeObject(TlsFlavour.LOCALHOST.chain().toArray(X509Certificate[]::new));
        orders.writeObject(TlsFlavour.AUTHORITY.certificate());
    }

    void connect(int count, int port, boolean tls) throws IOException {
        order(new Cast(count, port, tls, false));
    }

    /** Returns the port. */
    int listen(int count, boolean tls, boolean answersUpgrade) throws IOException {
        return order(new Cast(count, 0, tls, answersUpgrade));
    }

    /** Returns when all have sent it, or the rest have long been held back. */
    void send(Bytes bytes) throws IOException {
        order(bytes.toArray());
    }

    private int order(Object order) throws IOException {
        orders.writeObject(order);
        orders.flush();
        try {
            return replies.readInt();
        } catch (IOException e) {
            throw new IOException("the peers have failed: " + program.output(), e);
        }
    }

    @Override
    public void close() throws IOException {
        program.close();
        control.close();
    }

    public static void main(String[] arguments) throws Exception {
        var control = new Socket(InetAddress.ofLiteral("127.0.0.1"), Integer.parseInt(arguments[0]));
        control.setTcpNoDelay(true);
        var orders = new ObjectInputStream(control.getInputStream());
        var replies = new DataOutputStream(new BufferedOutputStream(control.getOutputStream()));
        SSLContext context = TlsFlavour.context(
                Security.getProvider("SunJSSE"),
                (PrivateKey) orders.readObject(),
                (X509Certificate[]) orders.readObject(),
                (X509Certificate) orders.readObject());
        var cast = (Cast) orders.readObject();
        var listener = new ServerSocket(0, cast.count, control.getInetAddress());
        if (cast.port == 0) {
            replies.writeInt(listener.getLocalPort());
            replies.flush();
        }
        Map<Socket, ExecutorService> peers = new HashMap<>();
        while (peers.size() < cast.count) {
            Socket socket = cast.port == 0 ? listener.accept() : new Socket();
            socket.setReceiveBufferSize(4096);
            socket.setTcpNoDelay(true);
            if (cast.port != 0) {
                socket.connect(new InetSocketAddress(control.getInetAddress(), cast.port));
            }
            peers.put(
                    greet(cast.tls ? secure(context, socket, cast.port != 0) : socket, cast),
                    Executors.newSingleThreadExecutor(Thread.ofVirtual().factory()));
        }
        var sending = new AtomicInteger();
        if (cast.port != 0) {
            replies.writeInt(0);
            replies.flush();
        }
        while (true) {
            byte[] bytes = (byte[]) orders.readObject();
            sending.addAndGet(peers.size());
            peers.forEach((socket, sender) -> sender.submit(() -> {
                socket.getOutputStream().write(bytes);
                return sending.decrementAndGet();
            }));
            for (int seen = -1; sending.get() != 0 && seen != sending.get(); Thread.sleep(100)) {
                seen = sending.get();
            }
            replies.writeInt(0);
            replies.flush();
        }
    }

    private static Socket secure(SSLContext context, Socket socket, boolean client) throws IOException {
        var tls = (SSLSocket) context.getSocketFactory().createSocket(socket, "localhost", socket.getPort(), true);
        tls.setUseClientMode(client);
        tls.startHandshake();
        return tls;
    }

    private static Socket greet(Socket socket, Cast cast) throws Exception {
        if (cast.answersUpgrade) {
            var head = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8))
                    .lines()
                    .takeWhile(line -> !line.isEmpty())
                    .toList();
            String key = head.stream()
                    .filter(line -> line.toLowerCase(Locale.ROOT).startsWith("sec-websocket-key"))
                    .findFirst()
                    .orElseThrow()
                    .split(" ", -1)[1];
            byte[] proof = MessageDigest.getInstance("SHA-1")
                    .digest((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(UTF_8));
            Wire.write(
                    socket,
                    "HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Extensions: permessage-deflate; server_no_context_takeover\r\nSec-WebSocket-Accept: "
                            + Base64.getEncoder().encodeToString(proof) + "\r\n\r\n");
        }
        return socket;
    }
}
