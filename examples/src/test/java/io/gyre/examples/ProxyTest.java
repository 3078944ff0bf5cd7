package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ProxyTest {
    private static final int MIB = 1 << 20;
    private static final int MEBIBYTES = Integer.getInteger("proxy.mebibytes", 300);
    private static final String TRANSPORT = System.getProperty("proxy.transport", "auto");

    @Test
    @Timeout(600)
    void farMoreThanTheHeapPassesIntactToAReaderThatStalls() throws Exception {
        try (var listener = new ServerSocket(0, 1, ExampleProcess.LOOPBACK);
                var proxy = proxyTo(listener.getLocalPort());
                var client = proxy.connect();
                var origin = listener.accept()) {
            var sent = new FutureTask<>(() -> send(origin));
            Thread.startVirtualThread(sent);

            var received = new CRC32C();
            byte[] block = new byte[MIB];
            for (int i = 0; i < MEBIBYTES; i++) {
                if (i % 100 == 0) {
                    Thread.sleep(300);
                }
                assertThat(client.getInputStream().readNBytes(block, 0, MIB)).isEqualTo(MIB);
                received.update(block);
            }
            assertThat(client.getInputStream().read()).isEqualTo(-1);
            assertThat(received.getValue()).isEqualTo(sent.get());
            assertThat(proxy.output()).doesNotContain("WARNING", "Error", "Exception");
        }
    }

    @Test
    void aTargetThatRefusesIsNamedAndTheClientIsReset() throws Exception {
        try (var notListening = new Socket()) {
            notListening.bind(new InetSocketAddress(ExampleProcess.LOOPBACK, 0));
            try (var proxy = proxyTo(notListening.getLocalPort())) {
                assertThatThrownBy(() -> {
                            try (var client = proxy.connect()) {
                                client.getInputStream().read();
                            }
                        })
                        .isInstanceOf(SocketException.class)
                        .hasMessageContaining("reset");
                proxy.stop();
                proxy.exitCode();
                assertThat(proxy.output()).contains("cannot connect to 127.0.0.1 port " + notListening.getLocalPort());
            }
        }
    }

    private static ExampleProcess proxyTo(int port) throws Exception {
        return new ExampleProcess("proxy --port 0 --transport " + TRANSPORT + " --to 127.0.0.1:" + port, "-Xmx64m");
    }

    /** Sends blocks that all differ, and then EOF, and returns their checksum. */
    private static long send(Socket socket) throws Exception {
        var checksum = new CRC32C();
        byte[] block = new byte[MIB];
        new Random(1).nextBytes(block);
        for (int i = 0; i < MEBIBYTES; i++) {
            ByteBuffer.wrap(block).putInt(i);
            checksum.update(block);
            socket.getOutputStream().write(block);
        }
        socket.shutdownOutput();
        return checksum.getValue();
    }
}
