package io.gyre.soak;

import io.gyre.channel.Bootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoop;
import io.gyre.loop.TransportKind;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.tls.Trust;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * The clients' process. It keeps a number of connections open, and paces their rounds. The state belongs to its loop.
 */
final class Clients {
    private static final int TICKS_PER_SECOND = 50;
    private static final int MAX_OPENED_OR_DRAINED_PER_TICK = 100;
    private static final int ROUNDS_PER_SLOW_READ = 500;
    private static final int ENDINGS_PER_SLOW_READ = 100;

    private final Tally tally;
    private final Bootstrap bootstrap;
    private final List<Integer> ports;
    private final Pace rounds;
    private final Pace endings;
    private final Load load = new Load();
    private final List<Asker> askers = new ArrayList<>();
    private final SplittableRandom random = new SplittableRandom();
    private long nextId = random.nextLong(1L << 40);
    private int wanted;

    /** Something that is done so many times a second, and now and then by a slow reader. */
    private final class Pace {
        private final int perSecond;
        private final int slowEvery;
        private final BiConsumer<Asker, Boolean> action;
        private long credit;
        private long done;

        Pace(int perSecond, int slowEvery, BiConsumer<Asker, Boolean> action) {
            this.perSecond = perSecond;
            this.slowEvery = slowEvery;
            this.action = action;
        }

        /** What there is no room for is left out, not made up for. */
        void tick() {
            for (credit += perSecond; credit >= TICKS_PER_SECOND; credit -= TICKS_PER_SECOND) {
                if (!askers.isEmpty()) {
                    tryOn(askers.get(random.nextInt(askers.size())));
                }
            }
        }

        boolean tryOn(Asker asker) {
            boolean ready = asker.isIdle() && load.hasRoom();
            if (ready) {
                action.accept(asker, done++ % slowEvery == 0);
            }
            return ready;
        }
    }

    private Clients(Tally tally, Bootstrap bootstrap, List<Integer> ports, int rate, int churn) {
        this.tally = tally;
        this.bootstrap = bootstrap;
        this.ports = ports;
        rounds = new Pace(rate, ROUNDS_PER_SLOW_READ, Asker::ask);
        endings = new Pace(churn, ENDINGS_PER_SLOW_READ, Asker::end);
    }

    /** Takes the transport, the rounds and the endings for each second, and the server's greeting: its ports, those for a crowd, and its authority. */
    public static void main(String[] args) throws CertificateException {
        String[] server = args[3].split(" ", -1);
        var side = new Side("clients", TransportKind.valueOf(args[0]));
        var group = side.group("clients", 1);
        var clients = new Clients(
                side.tally,
                Side.configure(new Bootstrap(group)).connectTimeout(Side.NEVER),
                ports(server[0]),
                Integer.parseInt(args[1]),
                Integer.parseInt(args[2]));
        EventLoop loop = group.next();
        Duration tick = Duration.ofSeconds(1).dividedBy(TICKS_PER_SECOND);
        loop.scheduleWithFixedDelay(clients::tick, tick, tick);
        var authority = (X509Certificate) CertificateFactory.getInstance("X.509")
                .generateCertificate(
                        new ByteArrayInputStream(Base64.getDecoder().decode(server[2])));
        // Both processes have the same heap, and so the same budget.
        var crowd = new Crowd(group, Trust.of(List.of(authority)), ports(server[1]), MemoryBudget.SHARED.limitBytes());
        side.obey(group.transport(), connections -> loop.execute(() -> clients.wanted = connections), budgets -> {
            try {
                side.tally.add(
                        Figure.VISITORS,
                        crowd.visit(budgets, new SplittableRandom()).join());
            } catch (CompletionException e) {
                side.tally.error("in a crowd, " + e.getMessage());
            }
        });
    }

    private static List<Integer> ports(String list) {
        return Stream.of(list.split(",", -1)).map(Integer::valueOf).toList();
    }

    private void tick() {
        askers.removeIf(Asker::isClosed);
        if (wanted == 0) {
            drain();
            return;
        }
        for (int i = 0; i < MAX_OPENED_OR_DRAINED_PER_TICK && askers.size() < wanted && load.hasRoom(); i++) {
            connect();
        }
        endings.tick();
        rounds.tick();
    }

    private void drain() {
        int begun = 0;
        for (int i = 0; i < askers.size() && begun < MAX_OPENED_OR_DRAINED_PER_TICK; i++) {
            begun += endings.tryOn(askers.get(i)) ? 1 : 0;
        }
    }

    /** The numbers of ports and of endings have no common factor, so consecutive ids go through every pair. */
    private void connect() {
        long id = nextId++;
        var asker = new Asker(id, tally, load);
        askers.add(asker);
        bootstrap
                .pipeline(p -> p.add(Codecs.lengthPrefixed()).handle(asker))
                .connect(Side.HOST, ports.get(Math.floorMod(id, ports.size())))
                .whenComplete((_, failure) -> {
                    if (failure != null) {
                        asker.onConnectFailed(failure);
                    }
                });
    }
}
