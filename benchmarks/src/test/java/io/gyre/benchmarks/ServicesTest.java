package io.gyre.benchmarks;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Servers;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.contenders.Setup;
import io.gyre.benchmarks.load.Load;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Shape;
import io.gyre.benchmarks.load.Target;
import io.gyre.buffer.Bytes;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The servers and the loads agree. Nothing is timed. As in the scoreboard, servers end only with their JVM. */
@EnabledOnOs(OS.LINUX)
class ServicesTest {
    private static final int FILE_BYTES = 70_000;
    private static final int ANSWERS = 6;

    private static Authority authority;
    private static EventLoopGroup loop;
    private static Setup gatewaySetup;
    private static Map<Contender, Servers> servers;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        authority = new Authority(Authority.KeyType.EC);
        loop = Workshop.loadLoop(false);
        Servers upstreams = Servers.of(Contender.GYRE, new Setup(1, false, folder, 0));
        int upstream = upstreams.bind(Service.ECHO);
        gatewaySetup = new Setup(1, false, folder, upstreams.bind(Service.HTTP));
        var setup = new Setup(1, false, folder, upstream);
        for (Service secure : List.of(Service.TLS_ECHO, Service.TLS_RSA_ECHO)) {
            Authority.write(authority.issue(Setup.HOST), setup.pem(secure));
        }
        Files.write(
                folder.resolve(Service.PAGE),
                Script.letters(Workshop.PAGE_BYTES).toArray());
        Files.write(setup.file(), Script.letters(FILE_BYTES).toArray());
        servers = Map.of(
                Contender.GYRE, Servers.of(Contender.GYRE, setup),
                Contender.NETTY_NIO, Servers.of(Contender.NETTY_NIO, setup));
    }

    @AfterAll
    static void stop() {
        loop.close();
    }

    @ParameterizedTest
    @EnumSource
    void gyreAndNettyGiveTheRepliesThatTheLoadExpects(Service service) throws Exception {
        Shape shape = switch (service) {
            case UDP -> Shape.datagrams(2, 64);
            case BROADCAST -> Shape.broadcast(3, 100);
            case FILE, SMALL_FILE -> Shape.batches(2, 1, Script.file(service, FILE_BYTES));
            case HTTP -> Shape.batches(2, 2, Script.browse(service, 20), Script.post(service, 5000));
            case HTTP_GATEWAY -> Shape.batches(2, 1, Script.get(service));
            case H2 -> Shape.streams(2, 2, Script.post(service, 1000));
            case H2_TLS, H2_OFFLOAD -> Shape.streams(2, 2, Script.browse(service, 15));
            case GRPC -> Shape.calls(2, 2, 5000, true);
            case GRPC_OFFLOAD, GRPC_TLS -> Shape.streams(2, 2, Script.grpc(service, 100));
            case H2_HELD -> Shape.oneBatchOfStreams(2, ANSWERS, Script.get(service));
            case HTTPS, HTTP_OFFLOAD, HTTP_FILTERED -> Shape.batches(2, 2, Script.get(service));
            case HTTP_STREAMED -> Shape.batches(2, 1, Script.post(service, 5000));
            case WEBSOCKET ->
                Shape.batches(2, 2, Script.webSocket(service, Service.SMALL_BYTES), Script.webSocket(service, 5000));
            case WEBSOCKET_BYTES -> Shape.batches(2, 1, Script.webSocket(service, 100));
            case HTTP_GZIP -> Shape.batches(2, 2, Script.gzip(5000));
            case HTTP_FILES -> Shape.batches(2, 2, Script.page(Workshop.PAGE_BYTES));
            default -> Shape.batches(2, 2, Script.echo(service, Service.SMALL_BYTES));
        };
        // Netty runs tasks for a whole second before it looks at its sockets again.
        for (Contender contender : service == Service.TASK_FLOOD ? Set.of(Contender.GYRE) : servers.keySet()) {
            Target target = target(contender, service);
            assertThatCode(() -> awaitAnswers(shape, target))
                    .as("%s", contender)
                    .doesNotThrowAnyException();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 11, Service.SMALL_BYTES - 1})
    void aReplyThatBeginsOrEndsWronglyFailsTheLoadAtOnce(int index) throws Exception {
        Script right = Script.echo(Service.ECHO, Service.SMALL_BYTES);
        byte[] reply = right.reply().toArray();
        reply[index]++;
        var wrong = new Script(Service.ECHO, Bytes.EMPTY, right.request(), Bytes.copyOf(reply), 1);
        Target target = target(Contender.GYRE, Service.ECHO);
        assertThatIllegalStateException()
                .isThrownBy(() -> Shape.batches(1, 1, wrong).start(target))
                .withStackTraceContaining("a reply from ECHO is wrong");
    }

    private static void awaitAnswers(Shape shape, Target target) {
        try (Load load = shape.start(target)) {
            // Each count is a round trip to the load's loop, and throws once a reply was wrong.
            for (long first = shape.services().contains(Service.H2_HELD) ? 0 : load.answers();
                    load.answers() < first + ANSWERS; ) {
                Thread.onSpinWait();
            }
        }
    }

    private static Target target(Contender contender, Service service) throws Exception {
        Servers own = service == Service.HTTP_GATEWAY ? Servers.of(contender, gatewaySetup) : servers.get(contender);
        return new Target(loop, List.of(own.bind(service)), authority.trust());
    }
}
