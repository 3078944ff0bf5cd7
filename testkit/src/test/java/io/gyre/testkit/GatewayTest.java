package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.stage.Idle;
import io.gyre.stage.Pipe;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.Sni;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import org.junit.jupiter.api.Test;

class GatewayTest {
    private static final Authority AUTHORITY = new Authority();
    private static final ServerTls SHOP = ServerTls.of(AUTHORITY.issue("shop.test"));
    private static final ServerTls VAULT = ServerTls.of(AUTHORITY.issue("vault.test"));
    private static final Duration IDLE = Duration.ofSeconds(10);

    private static Initializer greeter(ServerTls tls, String greeting) {
        return p -> p.add(tls.stage()).add(Codecs.lines()).handle((channel, _) -> channel.write(greeting));
    }

    private static Client<Payload> upstream(Simulation simulation) {
        return new Bootstrap(simulation.group(1)).pipeline(Pipe::waiting);
    }

    private static Server gateway(Simulation simulation) {
        Server vault = simulation.serve(greeter(VAULT, "the vault"));
        Client<Payload> upstream = upstream(simulation);
        Map<String, Initializer> routes = Map.of(
                "shop.test",
                greeter(SHOP, "the shop"),
                "vault.test",
                p -> p.handle(Pipe.to(upstream.connect("localhost", vault.port()))));
        return simulation.serve(Sni.route(routes::get));
    }

    private static String ask(Simulation simulation, Server server, String name) throws Exception {
        var tls = ClientTls.trusting(AUTHORITY.trust());
        var client = new Bootstrap(simulation.group(1))
                .blocking(p -> p.add(tls.stage(name)).add(Codecs.lines()));
        try (var channel = client.connect("localhost", server.port())) {
            channel.send("who is it?");
            return channel.receive();
        }
    }

    private static byte[] hello(String name) throws Exception {
        SSLEngine engine = SSLContext.getDefault().createSSLEngine(name, 443);
        engine.setUseClientMode(true);
        ByteBuffer record = ByteBuffer.allocate(32 * 1024);
        engine.wrap(ByteBuffer.allocate(0), record);
        return Arrays.copyOfRange(record.array(), 5, record.position());
    }

    private static Bytes inRecords(byte[] message, int size) {
        var records = new Buffer();
        for (int at = 0; at < message.length; at += size) {
            int count = Math.min(size, message.length - at);
            records.writeByte(22).writeShort(0x303).writeShort(count).write(message, at, count);
        }
        return records.readBytes(records.size());
    }

    @Test
    void aNameIsServedHerePassedOnOrRefused() {
        Simulation.run(3, simulation -> {
            Server gateway = gateway(simulation);
            assertThat(ask(simulation, gateway, "shop.test")).isEqualTo("the shop");
            assertThat(ask(simulation, gateway, "vault.test")).isEqualTo("the vault");
            for (String name : List.of("other.test", "127.0.0.1")) {
                assertThatThrownBy(() -> ask(simulation, gateway, name)).hasMessageContaining("unrecognized_name");
            }
        });
    }

    @Test
    void aRouteAfterTheHandshakeCanRefuseToo() {
        Simulation.run(1, simulation -> {
            Server server = simulation.serve(SHOP.route(_ -> null));
            var tls = ClientTls.trusting(AUTHORITY.trust());
            var client = new Bootstrap(simulation.group(1))
                    .blocking(p -> p.add(tls.stage("shop.test")).add(Codecs.lines()));
            assertThat(client.connect("localhost", server.port()).receive()).isNull();
        });
    }

    @Test
    void theNameIsFoundHoweverTheHelloIsSplitAndNothingIsConsumed() throws Exception {
        byte[] hello = hello("Shop.Test");
        for (int size : List.of(hello.length, 100, 31)) {
            Bytes records = inRecords(hello, size);
            Simulation.run(10, simulation -> {
                Server server = simulation.serve(
                        Sni.route(name -> name.equals("shop.test") ? p -> p.handle(Channel::write) : null));
                assertThat(simulation.connect(server).write(records).read()).isEqualTo(records);
            });
        }
    }

    @Test
    void aDamagedHelloNeverYieldsMoreThanAHostNameOrAnError() throws Exception {
        byte[] hello = hello("shop.test");
        Simulation.run(200, simulation -> {
            byte[] damaged = hello.clone();
            for (int i = 0; i < 8; i++) {
                damaged[4 + simulation.random().nextInt(200)] =
                        (byte) simulation.random().nextInt();
            }
            List<String> names = new ArrayList<>();
            Server server = simulation.serve(Sni.route(name -> names.add(name) ? null : p -> p.handle(Channel::write)));
            assertThat(simulation
                            .connect(server)
                            .write(inRecords(damaged, damaged.length))
                            .read()
                            .size())
                    .isEqualTo(7);
            assertThat(names).singleElement().asString().matches("[a-z0-9_.-]*");
        });
    }

    @Test
    void aPipeEndsWhenItHasBeenIdleAndNotBefore() {
        Simulation.run(20, simulation -> {
            Server echo = simulation.serve(p -> p.handle(Channel::write));
            Client<Payload> upstream = upstream(simulation);
            Initializer direct =
                    p -> p.add(Idle.ALL.closeAfter(IDLE)).handle(Pipe.to(upstream.connect("localhost", echo.port())));
            Initializer joined = p -> p.handle((channel, _) -> {
                channel.pauseReading();
                upstream.connect("localhost", echo.port()).thenAccept(other -> Pipe.join(channel, other, IDLE));
            });
            for (Initializer pipeline : List.of(direct, joined)) {
                Peer peer = simulation.connect(simulation.serve(pipeline));
                for (int i = 0; i < 3; i++) {
                    assertThat(peer.write("ping").readText()).isEqualTo("ping");
                    simulation.advance(IDLE.minusSeconds(1));
                }
                assertThat(peer.readText()).isEmpty();
                assertThat(peer.state()).isEqualTo(Peer.State.OPEN);
                simulation.advance(Duration.ofSeconds(4));
                assertThat(peer.readText()).isEmpty();
                assertThat(peer.state()).isNotEqualTo(Peer.State.OPEN);
                assertThat(echo.connections()).isZero();
            }
        });
    }
}
