package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.fixtures.Program;
import io.gyre.http.BodyWriter;
import io.gyre.http.HttpClient;
import io.gyre.http.Request;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The http and https examples, used through Gyre's own clients. */
class SiteTest {
    @Test
    void httpsServesEachPathAndAChatBetweenTwo(@TempDir Path folder) throws Exception {
        var authority = new Authority();
        Path identity = Authority.write(authority.issue("127.0.0.1"), folder.resolve("identity.pem"));
        try (var https = new ExampleProcess("https --port 0 --boss 1 --cert " + identity);
                var group = new EventLoopGroup(1);
                var client = HttpClient.builder(new Bootstrap(group))
                        .tls(ClientTls.trusting(authority.trust()))
                        .build()) {
            String url = https.url("https", "");
            assertThat(client.send(Request.get(url + "/plaintext")).join().text())
                    .isEqualTo("Hello, World!");
            assertThat(client.send(Request.get(url + "/chat")).join().text()).contains("<title>Gyre chat");
            assertThat(client.send(Request.get(url + "/ws")).join().status()).isEqualTo(426);
            assertThat(client.send(Request.get(url + "/other")).join().status()).isEqualTo(404);
            Request post = Request.post(url).body("back");
            for (Request request : List.of(post, post.header("expect", "100-continue"))) {
                assertThat(client.send(request).join().text()).isEqualTo("back");
            }

            assertThat(client.send(Request.get(url + "/metrics")).join().text())
                    .containsPattern("gyre_loop_written_bytes_total\\{loop=\"worker-\\d+\"} [1-9]")
                    .containsPattern("gyre_loop_connections\\{loop=\"worker-\\d+\"} [1-9]")
                    .contains("gyre_loop_utilisation{", "gyre_loop_task_delay_seconds_count{", "reason=\"timed_out\"")
                    .doesNotContain("NaN");

            var heard = new LinkedBlockingQueue<Message>();
            Request join = Request.get(https.url("wss", "/chat")).header("origin", url);
            WebSocket.DEFAULT.connect(client, join, p -> p.handle((_, message) -> heard.add(message)));
            assertThat(heard.poll(40, TimeUnit.SECONDS)).asString().contains("You are guest");
            WebSocket.DEFAULT
                    .connect(client, join, p -> p.handle((_, _) -> {}))
                    .join()
                    .write(Message.text("hello"));
            assertThat(heard.poll(40, TimeUnit.SECONDS)).asString().containsPattern("guest \\d+: hello");
        }
    }

    /** {@code -Dgyre.stream.megabytes=1024} makes it longer. */
    @Test
    @Timeout(600)
    void aBodyManyTimesTheHeapStreamsThroughClientAndServerEachWay() throws Exception {
        long megabytes = Long.getLong("gyre.stream.megabytes", 200);
        try (var http = new ExampleProcess("http --port 0", "-Xmx64m");
                var client = new Program(Program.java(
                        List.of("-Xmx64m"), Streamer.class.getName(), http.url("http", "/"), "" + megabytes))) {
            assertThat(client.exitCode(540)).as(client.output()).isZero();
            assertThat(client.output()).contains((megabytes << 20) + " bytes came back the same");
        }
    }

    /** Posts a stream, and reads the echo only once the upload has had to wait for that. */
    static final class Streamer {
        static void main(String[] arguments) throws Exception {
            var sent = new CRC32();
            var writer = new BodyWriter();
            var stalled = new CountDownLatch(1);
            Thread producer = Thread.ofPlatform().daemon().start(() -> {
                byte[] piece = new byte[64 * 1024];
                new Random(1).nextBytes(piece);
                for (long i = 0; i < 16 * Long.parseLong(arguments[1]); i++) {
                    piece[(int) (i % piece.length)]++;
                    sent.update(piece);
                    var room = writer.write(Bytes.copyOf(piece));
                    try {
                        room.get(300, TimeUnit.MILLISECONDS);
                    } catch (Exception notYet) {
                        stalled.countDown();
                        room.join();
                    }
                }
                writer.finish();
                stalled.countDown();
            });
            try (var group = new EventLoopGroup(1);
                    var client = HttpClient.of(group)) {
                var echo = client.stream(Request.post(arguments[0]).body(writer.stream())).join().stream();
                stalled.await();
                var received = new CRC32();
                long count = 0;
                for (Bytes piece; (piece = echo.next().join()) != null; count += piece.size()) {
                    received.update(piece.asByteBuffer());
                }
                producer.join();
                System.out.println(count + " bytes came back "
                        + (received.getValue() == sent.getValue() ? "the same" : "changed"));
            }
        }
    }
}
