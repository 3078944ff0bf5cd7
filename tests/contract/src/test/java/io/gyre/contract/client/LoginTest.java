package io.gyre.contract.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Client;
import io.gyre.channel.LoginException;
import io.gyre.channel.Server;
import io.gyre.client.Reconnecting;
import io.gyre.codec.Codecs;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import io.gyre.testkit.Simulation;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class LoginTest {
    private static Client<Call<String, String>> client(Simulation simulation, Supplier<String> password) {
        return new Bootstrap(simulation.group(1))
                .pipeline(p -> p.add(Codecs.lines())
                        .add(Calls.<String, String>inOrder())
                        .handle((_, _) -> {}))
                .login(channel -> new Caller<>(channel)
                        .call("AUTH " + password.get())
                        .thenAccept(reply -> {
                            if (!reply.equals("OK")) {
                                throw new SecurityException(reply);
                            }
                        }));
    }

    private static Server serve(Simulation simulation) {
        return simulation.serve(p -> p.add(Codecs.lines()).handle((channel, line) -> {
            if (!line.equals("AUTH ignored")) {
                channel.write(line.equals("AUTH wrong") ? "wrong password" : "OK");
            }
        }));
    }

    @Test
    void aConnectEndsAsItsLoginDoesAndLeavesNoConnectionIfThatFails() {
        Simulation.run(10, simulation -> {
            Server server = serve(simulation);
            assertThatThrownBy(() -> client(simulation, () -> "wrong")
                            .connect("localhost", server.port())
                            .join())
                    .cause()
                    .isInstanceOf(LoginException.class)
                    .hasMessageContaining("wrong password")
                    .hasCauseInstanceOf(SecurityException.class);
            assertThatThrownBy(() -> client(simulation, () -> "ignored")
                            .connect("localhost", server.port())
                            .join())
                    .hasCauseInstanceOf(SocketTimeoutException.class);
            simulation.advance(Duration.ofSeconds(1));
            assertThat(server.connections()).isZero();
            assertThat(client(simulation, () -> "right")
                            .connect("localhost", server.port())
                            .join()
                            .isOpen())
                    .isTrue();
        });
    }

    @Test
    void reconnectingTellsWhyItFailsAndLetsNoCallOutUntilALoginIsAccepted() {
        Simulation.run(10, simulation -> {
            var password = new AtomicReference<>("wrong");
            try (var link = Reconnecting.to(
                    client(simulation, password::get),
                    "localhost",
                    serve(simulation).port())) {
                assertThatThrownBy(() -> link.connected().join()).hasCauseInstanceOf(LoginException.class);
                assertThatThrownBy(() -> new Caller<>(link).call("GET").join())
                        .cause()
                        .isInstanceOf(ConnectException.class)
                        .hasMessageContaining("wrong password");
                password.set("right");
                simulation.advance(Duration.ofSeconds(5));
                assertThat(new Caller<>(link).call("GET").join()).isEqualTo("OK");
            }
        });
    }

    @Test
    void aWaitThatRunsOutNamesTheLastFailure() {
        Simulation.run(3, simulation -> {
            try (var link = Reconnecting.to(client(simulation, () -> "right"), "localhost", 9)) {
                assertThatThrownBy(() -> link.connected(Duration.ofSeconds(2)).join())
                        .cause()
                        .isInstanceOf(ConnectException.class)
                        .hasMessageContaining("refused");
            }
        });
    }
}
