package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Servers;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.contenders.Setup;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Target;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.SelectStrategy;
import io.gyre.testkit.Authority;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** What all rows share: a certificate, a file, and the servers that proxies and clients talk to. */
final class Workshop implements AutoCloseable {
    static final int FILE_BYTES = 1 << 20;
    static final int PAGE_BYTES = 4096;

    private final Authority authority = new Authority(Authority.KeyType.EC);
    private final Authority rsa = new Authority(Authority.KeyType.RSA);
    private final Setup setup = new Setup(1, false, Files.createTempDirectory("gyre-bench"), 0);
    private final Servers servers = Servers.of(Contender.GYRE, setup);
    private final Map<Service, Integer> ports = Map.of(
            Service.ECHO,
            servers.bind(Service.ECHO),
            Service.HTTP,
            servers.bind(Service.HTTP),
            Service.H2,
            servers.bind(Service.H2),
            Service.GRPC,
            servers.bind(Service.GRPC));

    Workshop() throws Exception {
        Authority.write(authority.issue(Setup.HOST, Target.ANY_NAME), setup.pem(Service.TLS_ECHO));
        Authority.write(rsa.issue(Setup.HOST, Target.ANY_NAME), setup.pem(Service.TLS_RSA_ECHO));
        Files.write(
                setup.folder().resolve(Service.PAGE), Script.letters(PAGE_BYTES).toArray());
        Files.write(setup.file(), Script.letters(FILE_BYTES).toArray());
    }

    /** A loop for a load. One that has a CPU to itself never sleeps, so that no server pays for waking it. */
    static EventLoopGroup loadLoop(boolean spins) {
        return EventLoopGroup.builder()
                .name("load")
                .loops(1)
                .selectStrategy(spins ? SelectStrategy.busyWait() : SelectStrategy.block())
                .build();
    }

    int port(Service service) {
        return Objects.requireNonNull(ports.get(service));
    }

    /** Has a contender start its servers, and returns the way to aim a load at them. */
    Function<EventLoopGroup, Target> serve(Child child, Layout layout, List<Service> services) throws IOException {
        var own = new Setup(
                layout.loops,
                layout.boss,
                setup.folder(),
                port(services.contains(Service.HTTP_GATEWAY) ? Service.HTTP : Service.ECHO));
        List<Integer> bound = Stream.of(child.ask(own.order(services)).split(" "))
                .map(Integer::valueOf)
                .toList();
        return loop -> new Target(loop, bound, authority.trust().and(rsa.trust()));
    }

    @Override
    public void close() throws IOException {
        try (Stream<Path> paths = Files.walk(setup.folder())) {
            for (Path path : paths.toList().reversed()) {
                Files.delete(path);
            }
        }
    }
}
