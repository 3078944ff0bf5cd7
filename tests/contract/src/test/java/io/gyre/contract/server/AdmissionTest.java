package io.gyre.contract.server;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.bind;
import static io.gyre.contract.support.Wire.readLine;
import static io.gyre.contract.support.Wire.readToEof;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.stage.Idle;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** Who gets from a boss loop to a worker, and who does not. */
class AdmissionTest {
    private static final Attribute<String> USER = Attribute.named("user");

    private static final ChannelHandler<String, String> LOGIN = (channel, name) -> {
        if (name.equals("nobody")) {
            channel.write("refused");
            channel.close();
        } else if (name.equals("crash")) {
            throw new IllegalStateException("the login failed");
        } else {
            channel.connection().set(USER, name);
            channel.write("welcome");
            channel.admit();
        }
    };

    private static final Initializer SIGNED_ECHO = p -> {
        String user = p.connection().get(USER);
        return p.add(Codecs.lines()).handle((channel, line) -> channel.write(user + ":" + line));
    };

    @OnEveryTransport
    void severalBossesAdmitManyClientsEachWithItsOwnIdentityAndInput(Rig rig) throws Exception {
        assertAllServed(rig, bind(login(rig.server(rig.group(b -> b.loops(3)), rig.group(b -> b.loops(2))))));
    }

    @OnEveryTransport
    void aSharedGroupAdmitsWhetherTheConnectionMovesOrStays(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(b -> b.loops(2));
        assertAllServed(rig, bind(login(rig.server(group, group))));
        assertAllServed(rig, bind(login(rig.server(group, group)).placement((_, connection) -> connection.loop())));
    }

    @OnEveryTransport
    void anOffloadedLoginCanAdmit(Rig rig) throws Exception {
        assertAllServed(
                rig,
                bind(login(rig.server(rig.group(), rig.group(b -> b.loops(2))))
                        .admission(p -> p.add(Codecs.lines()).offload(LOGIN))));
    }

    @OnEveryTransport
    void aBossOnOneNativeTransportHandsOverToWorkersOnTheOther(Rig rig) throws Exception {
        assumeTrue(rig.setup.kind == TransportKind.IO_URING);
        EventLoopGroup epoll = rig.group(b -> b.loops(2).transport(TransportKind.EPOLL));
        assertThat(epoll.transport()).isNotEqualTo(rig.group().transport());
        assertAllServed(rig, bind(login(rig.server(rig.group(), epoll))));
        assertAllServed(rig, bind(login(rig.server(epoll, rig.group()))));
    }

    @OnEveryTransport
    void aRefusedClientNeverTouchesAWorker(Rig rig) throws Exception {
        EventLoopGroup workers = rig.group(b -> b);
        var placed = new AtomicInteger();
        Server server = bind(login(rig.server(rig.group(), workers)).placement((group, _) -> {
            placed.incrementAndGet();
            return group.next();
        }));
        var _ = new HeldLoop(rig, workers.next());
        for (String name : List.of("nobody", "crash")) {
            try (Socket client = rig.connect(server)) {
                Wire.write(client, name + "\nann\nhello\n");
                assertThat(readToEof(client)).isEqualTo(name.equals("nobody") ? "refused\n" : "");
            }
        }
        Wire.reset(rig.connect(server));
        await("all have closed", () -> server.connections() == 0);
        assertThat(placed).hasValue(0);
        assertThat(workers.next().connections()).isZero();
    }

    @OnEveryTransport
    void chatterDoesNotPutOffTheDeadline(Rig rig) throws Exception {
        var login = new Recorder<String, String>();
        Server server = bind(login(rig.server())
                .admissionTimeout(Duration.ofMillis(60))
                .admission(p -> p.add(Codecs.lines()).handle(login)));
        await(rig.client()
                .<String>pipeline(p -> p.add(Codecs.lines())
                        .add(Idle.heartbeat("wait", Duration.ofMillis(5)))
                        .handle((_, _) -> {}))
                .connect(server.localAddress())
                .exceptionally(_ -> null));
        assertThat(login.reason().kind()).isEqualTo(Kind.TIMED_OUT);
        assertThat(login.reason().message()).contains("admissionTimeout");
    }

    @Test
    void theDeadlineSparesAClientThatWasAdmitted() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            Server server =
                    bind(login(rig.server(rig.group(), rig.group(b -> b))).admissionTimeout(Duration.ofSeconds(1)));
            Socket admitted = rig.connect(server);
            Wire.write(admitted, "ann\n");
            assertThat(readLine(admitted)).isEqualTo("welcome");
            Socket silent = rig.connect(server);
            assertThatThrownBy(() -> readLine(silent)).isInstanceOf(SocketException.class);
            Wire.write(admitted, "still here\n");
            assertThat(readLine(admitted)).isEqualTo("ann:still here");
        }
    }

    @OnEveryTransport
    void aConnectionIsAdmittedOnlyOnce(Rig rig) throws Exception {
        var handler = new Recorder<String, String>() {
            @Override
            public void onRead(Channel<String> channel, String line) {
                channel.admit();
            }
        };
        Socket client = rig.connect(bind(login(rig.server(rig.group(), rig.group(b -> b)))
                .pipeline(p -> p.add(Codecs.lines()).handle(handler))));
        Wire.write(client, "ann\nagain\n");
        client.shutdownOutput();
        assertThat(handler.reason().cause()).hasMessageContaining("is not being admitted");
    }

    private static ServerBootstrap login(ServerBootstrap bootstrap) {
        return bootstrap.admission(p -> p.add(Codecs.lines()).handle(LOGIN)).pipeline(SIGNED_ECHO);
    }

    private static void assertAllServed(Rig rig, Server server) throws Exception {
        List<Socket> clients = new ArrayList<>();
        for (int i = 0; i < 30; i++) {
            Socket client = rig.connect(server);
            clients.add(client);
            Wire.write(client, i + "\none\ntw");
            Wire.write(client, "o\n");
            client.shutdownOutput();
        }
        for (int i = 0; i < clients.size(); i++) {
            assertThat(readToEof(clients.get(i))).isEqualTo("welcome\n" + i + ":one\n" + i + ":two\n");
        }
    }
}
