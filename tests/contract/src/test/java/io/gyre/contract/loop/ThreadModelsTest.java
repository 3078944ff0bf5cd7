package io.gyre.contract.loop;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.bind;
import static io.gyre.contract.support.Rig.callOn;
import static io.gyre.contract.support.Wire.readLine;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.Connection;
import io.gyre.channel.Offload;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;

/** Which thread accepts, admits, decodes and runs the handler in each reactor model. */
class ThreadModelsTest {
    private static final String OFF_LOOP = "off the loops";

    /** The threads that one connection's steps ran on. */
    private static final class Trace {
        volatile Thread placement;
        volatile Thread admission;
        volatile Thread decoding;
        volatile Thread business;
        volatile Thread encoding;
    }

    private final Map<Connection, Trace> traces = new ConcurrentHashMap<>();

    @OnEveryTransport
    void aSingleLoopDoesEverything(Rig rig) throws Exception {
        assertThat(run(rig, new ServerBootstrap(rig.group()), null))
                .allSatisfy(
                        trace -> assertThat(List.of(trace.placement, trace.decoding, trace.business, trace.encoding))
                                .containsOnly(Internals.thread(rig.loop())));
    }

    @OnEveryTransport
    void oneReactorWithAPoolRunsOnlyTheHandlerOnThePool(Rig rig) throws Exception {
        try (var pool = Executors.newFixedThreadPool(
                2, Thread.ofPlatform().name(OFF_LOOP).factory())) {
            var bootstrap = new ServerBootstrap(rig.group());
            assertThat(run(rig, bootstrap, Offload.on(pool))).allSatisfy(trace -> {
                assertThat(List.of(trace.placement, trace.decoding, trace.encoding))
                        .containsOnly(Internals.thread(rig.loop()));
                assertThat(trace.business.getName()).isEqualTo(OFF_LOOP);
            });
            rig.group().close();
        }
    }

    @OnEveryTransport
    void oneAcceptorAcceptsAndEveryWorkerServes(Rig rig) throws Exception {
        EventLoopGroup workers = rig.group(b -> b.loops(3));
        List<Trace> all = run(rig, rig.server(rig.group(), workers), null);
        assertThat(all).extracting(trace -> trace.placement).containsOnly(Internals.thread(rig.loop()));
        assertServedByAll(all, workers);
    }

    @OnEveryTransport
    void mainReactorsAcceptAndAdmitAndSubReactorsServe(Rig rig) throws Exception {
        EventLoopGroup bosses = rig.group(b -> b.loops(2));
        EventLoopGroup workers = rig.group(b -> b.loops(3));
        List<Trace> all = run(rig, admitting(rig.server(bosses, workers)), null);
        assertThat(all)
                .allSatisfy(trace ->
                        assertThat(trace.admission).isIn(threads(bosses)).isSameAs(trace.placement));
        assertServedByAll(all, workers);
    }

    @OnEveryTransport
    void mainAndSubReactorsCanLeaveTheHandlerToVirtualThreads(Rig rig) throws Exception {
        EventLoopGroup workers = rig.group(b -> b.loops(2));
        assertThat(run(rig, admitting(rig.server(rig.group(), workers)), Offload.virtualThreads()))
                .allSatisfy(trace -> {
                    assertThat(trace.admission).isSameAs(Internals.thread(rig.loop()));
                    assertThat(trace.decoding).isIn(threads(workers)).isSameAs(trace.encoding);
                    assertThat(trace.business.isVirtual()).isTrue();
                });
    }

    @OnEveryTransport
    void inASharedGroupEveryLoopServes(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(b -> b.loops(3));
        List<Trace> all = run(rig, new ServerBootstrap(group), null);
        assertThat(all).extracting(trace -> trace.placement).isSubsetOf(threads(group));
        assertServedByAll(all, group);
    }

    @OnEveryTransport
    void inASharedGroupEveryLoopCanAccept(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(b -> b.loops(2));
        Server server = bind(new ServerBootstrap(group)
                .placement((_, connection) -> connection.loop())
                .pipeline(p -> p.add(Codecs.lines())
                        .handle((channel, _) ->
                                channel.write(Thread.currentThread().getName()))));
        for (int i = 0; i < 2; i++) {
            var other = new HeldLoop(rig, group.loops().get(1 - i));
            // A ring that is not being polled can still take a connection, so only some of these are answered.
            List<Socket> clients = new ArrayList<>();
            EventLoop free = group.loops().get(i);
            int before = free.connections();
            while (free.connections() == before && clients.size() < 50) {
                clients.add(rig.connect(server));
                callOn(free, () -> null);
                callOn(free, () -> null);
            }
            await("the free loop accepts", () -> free.connections() > before);
            other.release();
            List<String> names = new ArrayList<>();
            for (Socket client : clients) {
                Wire.write(client, "who\n");
                names.add(readLine(client));
            }
            assertThat(names).contains(Internals.thread(free).getName());
        }
    }

    private ServerBootstrap admitting(ServerBootstrap bootstrap) {
        return bootstrap.admission(p -> p.add(Codecs.lines()).handle(new Recorder<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) {
                trace(channel.connection()).admission = Thread.currentThread();
                channel.admit();
            }
        }));
    }

    private List<Trace> run(Rig rig, ServerBootstrap bootstrap, Offload offload) throws Exception {
        ChannelHandler<String, String> handler = (channel, line) -> {
            trace(channel.connection()).business = Thread.currentThread();
            channel.write(line);
        };
        Server server = bind(bootstrap
                .placement((workers, connection) -> {
                    trace(connection).placement = Thread.currentThread();
                    return workers.next();
                })
                .pipeline(p -> {
                    Trace trace = trace(p.connection());
                    var lines = p.add(Codecs.lines())
                            .<String, String>map(
                                    line -> {
                                        trace.decoding = Thread.currentThread();
                                        return line;
                                    },
                                    line -> {
                                        trace.encoding = Thread.currentThread();
                                        return line;
                                    });
                    return offload == null ? lines.handle(handler) : lines.offload(offload, handler);
                }));
        for (int i = 0; i < 6; i++) {
            try (Socket client = rig.connect(server)) {
                Wire.write(client, "hello\n");
                assertThat(readLine(client)).isEqualTo("hello");
            }
        }
        assertThat(traces).hasSize(6);
        return List.copyOf(traces.values());
    }

    private Trace trace(Connection connection) {
        return traces.computeIfAbsent(connection, _ -> new Trace());
    }

    private static void assertServedByAll(List<Trace> all, EventLoopGroup workers) {
        assertThat(all).extracting(trace -> trace.decoding).hasSameElementsAs(threads(workers));
        assertThat(all)
                .allSatisfy(trace ->
                        assertThat(trace.decoding).isSameAs(trace.business).isSameAs(trace.encoding));
    }

    private static List<Thread> threads(EventLoopGroup group) {
        return group.loops().stream().map(loop -> Internals.thread(loop)).toList();
    }
}
