package io.gyre.contract.overload;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Offload;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.http.HttpServer;
import io.gyre.http.Response;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAccumulator;
import org.junit.jupiter.api.AfterEach;

class RunningHandlersTest {
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicLong begun = new AtomicLong();
    private final LongAccumulator mostRunning = new LongAccumulator(Math::max, 0);
    private final CompletableFuture<Void> go = new CompletableFuture<>();

    @AfterEach
    void release() {
        go.complete(null);
    }

    @OnEveryIo
    void noMoreRunAcrossAServerThanItsLimitAndTheRestAreServedInTurn(Rig rig) throws Exception {
        var styles = new AtomicInteger();
        Server server = Rig.bind(rig.server()
                .maxRunningHandlers(3)
                .pipeline(p -> styles.incrementAndGet() % 2 == 0
                        ? p.add(Codecs.lines()).respond((_, line) -> work(line))
                        : p.add(Codecs.lines()).offload((channel, line) -> channel.write(work(line)))));
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            clients.add(rig.connect(server));
            Wire.write(clients.getLast(), "a\n".repeat(10));
        }
        Rig.await("the limit is reached", () -> begun.get() >= 3);
        assertThat(Bulk.awaitStandstill(begun)).isEqualTo(3);
        go.complete(null);
        for (Socket client : clients) {
            Bulk.expect(client, Bytes.of("a\n".repeat(10)));
        }
        assertThat(mostRunning.get()).isEqualTo(3);
    }

    @OnEveryIo
    void aServerCanAnswerBusyInstead(Rig rig) throws Exception {
        Socket client = rig.connect(Rig.bind(rig.server()
                .maxRunningHandlers(1)
                .rejectWhenBusy(true)
                .pipeline(p -> p.add(Codecs.lines())
                        .respond(
                                Offload.virtualThreads(),
                                (_, line) -> work(line),
                                (line, cause) -> line + ": " + cause.getMessage()))));
        Wire.write(client, "first\nsecond\n");
        assertThat(Wire.readLine(client)).startsWith("second: ").contains("maxRunningHandlers");
        go.complete(null);
        assertThat(Wire.readLine(client)).isEqualTo("first");
    }

    @OnEveryIo
    void httpSaysBusyWithA503(Rig rig) throws Exception {
        Server server = Rig.bind(rig.server()
                .maxRunningHandlers(1)
                .rejectWhenBusy(true)
                .pipeline(HttpServer.builder(_ -> Response.ofText(work("")))
                        .offload()
                        .build()));
        Socket first = rig.connect(server);
        Socket second = rig.connect(server);
        Wire.write(first, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
        Rig.await("the first runs", () -> begun.get() == 1);
        Wire.write(second, "GET / HTTP/1.1\r\nHost: a\r\n\r\n");
        assertThat(Wire.readLine(second)).contains("503");
        go.complete(null);
        assertThat(Wire.readLine(first)).contains("200");
    }

    private String work(String line) {
        mostRunning.accumulate(running.incrementAndGet());
        begun.incrementAndGet();
        go.join();
        running.decrementAndGet();
        return line;
    }
}
