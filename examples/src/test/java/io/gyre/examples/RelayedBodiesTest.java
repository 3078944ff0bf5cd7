package io.gyre.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Initializer;
import io.gyre.channel.ServerBootstrap;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Response;
import io.gyre.http.ReverseProxy;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A body that is passed on unread may go from socket to socket. Its bounds and its count must be as without that. */
class RelayedBodiesTest {
    private static final List<Integer> SIZES = List.of(65_536, 3_000_001, 10, 40_000, 700_000, 1, 2_000_000, 9000);

    @ParameterizedTest
    @CsvSource({"AUTO, false", "AUTO, true", "NIO, false", "NIO, true"})
    void pipelinedBodiesComeBackWholeAndApart(TransportKind transport, boolean proxied) throws Exception {
        var counts = new LinkedBlockingQueue<Long>();
        try (var group = EventLoopGroup.builder().loops(1).transport(transport).build();
                var client = HttpClient.of(group)) {
            int echo = bind(
                    group,
                    HttpServer.builder(request -> Response.ok().body(request.stream()))
                            .streaming(_ -> true)
                            .filter((request, next) -> {
                                request.outcome().thenAccept(outcome -> counts.add(outcome.bodyBytes()));
                                return next.apply(request);
                            })
                            .build());
            int port = proxied
                    ? bind(
                            group,
                            ReverseProxy.to(client, "http://127.0.0.1:" + echo)
                                    .server()
                                    .build())
                    : echo;
            try (var socket = new Socket(ExampleProcess.LOOPBACK, port)) {
                var sending = new FutureTask<Void>(() -> {
                    for (int size : SIZES) {
                        String head = "POST / HTTP/1.1\r\nhost: a\r\ncontent-length: " + size + "\r\n\r\n";
                        socket.getOutputStream()
                                .write((head + new String(noise(size), ISO_8859_1)).getBytes(ISO_8859_1));
                    }
                    return null;
                });
                Thread.startVirtualThread(sending);
                for (int size : SIZES) {
                    assertThat(head(socket.getInputStream()))
                            .startsWith("HTTP/1.1 200")
                            .contains("length: " + size + "\r");
                    assertThat(Arrays.mismatch(socket.getInputStream().readNBytes(size), noise(size)))
                            .isEqualTo(-1);
                    assertThat(counts.poll(10, SECONDS)).isEqualTo(size);
                }
                sending.get();
            }
        }
    }

    private static int bind(EventLoopGroup group, Initializer server) {
        return new ServerBootstrap(group)
                .pipeline(server)
                .bind("127.0.0.1", 0)
                .join()
                .port();
    }

    private static String head(InputStream in) throws IOException {
        var head = new StringBuilder();
        while (head.indexOf("\r\n\r\n") < 0 && head.length() < 1000) {
            head.append((char) in.read());
        }
        return head.toString();
    }

    private static byte[] noise(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }
}
