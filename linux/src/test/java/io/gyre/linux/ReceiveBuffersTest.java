package io.gyre.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.gyre.transport.SocketOptions;
import io.gyre.transport.Stream;
import io.gyre.transport.Transport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Giving the buffers' pages back after a burst, on a ring that has room for eight completions. */
class ReceiveBuffersTest {
    private static final int CONNECTIONS = 20;
    private static final int BUFFER_BYTES = 16 * 1024;

    private final List<AutoCloseable> sockets = new ArrayList<>();
    private final List<Stream> streams = new ArrayList<>();
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();
    private UringTransport transport;

    @Test
    void thePagesGoBackOnceItIsCalmButNotWhileOverflowedCompletionsReferToThem() throws Exception {
        open();
        try {
            List<Socket> clients = connect();
            // A burst, after which the loop does not get to wait until it is calm.
            transport.buffers.noteReceived(BUFFER_BYTES);
            Thread.sleep(transport.buffers.trimIfCalm() / 1_000_000 + 1);
            for (Socket client : clients) {
                client.getOutputStream().write('a');
            }
            transport.poll(0);
            transport.dispatch();
            assertThat(receive(CONNECTIONS)).isEqualTo("a".repeat(CONNECTIONS));

            while (IntStream.range(0, transport.buffers.count).anyMatch(this::holdsBytes)) {
                turn();
            }
            assertThat(transport.buffers.trimIfCalm()).isEqualTo(Transport.FOREVER);
            clients.getFirst().getOutputStream().write('b');
            assertThat(receive(1)).isEqualTo("b");
        } finally {
            streams.forEach(stream -> stream.detach(true));
            transport.close();
            for (AutoCloseable socket : sockets) {
                socket.close();
            }
        }
    }

    private void open() throws IOException {
        try {
            transport = (UringTransport) new UringProvider(1, 32, BUFFER_BYTES, 0, true).open();
        } catch (IOException e) {
            if (System.getenv("CI") != null) {
                throw e;
            }
            abort(e.getMessage());
        }
    }

    private List<Socket> connect() throws IOException {
        ListeningSocket listener = transport.sockets.bind(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                new SocketOptions(true, false, false, 0, 0, 0),
                1);
        sockets.add(listener::close);
        var address = (InetSocketAddress) listener.localAddress();
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < CONNECTIONS; i++) {
            clients.add(new Socket(address.getAddress(), address.getPort()));
            sockets.add(clients.getLast());
            LinuxSocket accepted = null;
            while (accepted == null) {
                accepted = transport.sockets.accept(listener);
            }
            sockets.add(accepted::close);
            streams.add(transport.attach(accepted, firstBytes()));
            streams.getLast().receive(BUFFER_BYTES);
        }
        transport.poll(0);
        return clients;
    }

    /** Notes the first byte of each receive, and ignores the other events. */
    private Stream.Events firstBytes() {
        return (Stream.Events) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Stream.Events.class}, (_, method, arguments) -> {
                    if (method.getName().equals("onReceived")) {
                        received.write(((ByteBuffer) arguments[0]).get((int) arguments[1]));
                    }
                    return null;
                });
    }

    private String receive(int count) throws Exception {
        while (received.size() < count) {
            turn();
        }
        String text = received.toString(StandardCharsets.US_ASCII);
        received.reset();
        return text;
    }

    /** As in a transport that is closing, which does not ask whether it is busy before it waits. */
    private void turn() throws Exception {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        transport.poll(1_000_000);
        transport.dispatch();
    }

    /** A page that was given back reads as zeros. */
    private boolean holdsBytes(int id) {
        return transport.buffers.memory.bytes().get(transport.buffers.offset(id)) != 0;
    }
}
