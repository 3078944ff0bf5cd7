package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Simulation;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import java.time.Duration;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs a class's tests over each version, also through a reverse proxy that bridges them. */
@ParameterizedClass
@CsvSource({
    "HTTP_1_1, false,",
    "HTTP_2, false,",
    "HTTP_2, true,",
    "HTTP_2, false, HTTP_1_1",
    "HTTP_1_1, false, HTTP_2",
    "HTTP_2, false, HTTP_2"
})
abstract class OverBothVersions {
    private static final Authority AUTHORITY = new Authority();
    private static final ServerTls TLS = ServerTls.of(AUTHORITY.issue("localhost"));

    @Parameter(0)
    HttpVersion version;

    @Parameter(1)
    boolean secure;

    /** What the proxy speaks to the server, or null if there is no proxy. */
    @Parameter(2)
    HttpVersion upstream;

    Simulation simulation;
    HttpClient client;
    Server server;
    String url;

    interface Scene {
        void play() throws Exception;
    }

    void run(HttpServer.Builder http, Scene scene) {
        Simulation.run(3, running -> {
            simulation = running;
            EventLoopGroup group = running.group(2);
            var bootstrap = new ServerBootstrap(group).pipeline(http.build());
            server = (secure ? bootstrap.admission(TLS.admission()) : bootstrap)
                    .bind(0)
                    .join();
            url = (secure ? "https" : "http") + "://localhost:" + server.port();
            var inner = HttpClient.builder(new Bootstrap(group))
                    .only(upstream == null ? version : upstream)
                    .build();
            if (upstream != null) {
                url = "http://localhost:"
                        + running.serve(ReverseProxy.to(inner, url).server().build())
                                .port();
            }
            var builder =
                    HttpClient.builder(new Bootstrap(running.group(1))).tls(ClientTls.trusting(AUTHORITY.trust()));
            client = (secure ? builder : builder.only(version)).build();
            scene.play();
            client.close();
            inner.close();
            running.advance(Duration.ofSeconds(20));
            assertThat(server.connections()).isZero();
            assertThat(Reactor.of(group.next()).budget.totalBytes()).isZero();
        });
    }

    Response send(Request request) {
        return client.send(request).join();
    }
}
