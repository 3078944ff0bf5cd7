package io.gyre.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Server;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.testkit.Simulation;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.brave.bridge.W3CPropagation;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import org.junit.jupiter.api.Test;

class HttpObservationsTest {
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private final ObservationRegistry registry = ObservationRegistry.create();

    private void traceWithBrave() {
        Tracing tracing = Tracing.newBuilder()
                .propagationFactory(new W3CPropagation())
                .supportsJoin(false)
                .build();
        var tracer = new BraveTracer(tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
        var propagator = new BravePropagator(tracing);
        registry.observationConfig()
                .observationHandler(new ObservationHandler.FirstMatchingCompositeObservationHandler(
                        new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                        new PropagatingSenderTracingObservationHandler<>(tracer, propagator)));
    }

    @Test
    void aTraceCrossesAnOffloadedHandlerToItsClientAndBothAreTimed() {
        registry.observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build());
        traceWithBrave();
        Simulation.run(1, simulation -> {
            Server back =
                    simulation.serve(HttpServer.of(request -> Response.ofText(201, request.header("traceparent"))));
            var client = HttpClient.builder(new Bootstrap(simulation.group(1)))
                    .filter(HttpObservations.client(registry))
                    .build();
            Server front =
                    simulation.serve(HttpServer.builder(_ -> client.send(Request.get("http://localhost:" + back.port()))
                                    .join())
                            .offload(simulation.executor())
                            .filter(HttpObservations.server(registry, _ -> "/all"))
                            .build());
            assertThat(simulation
                            .connect(front)
                            .write("BREW /x HTTP/1.1\r\nHost: a\r\ntraceparent: " + TRACE + "\r\n\r\n")
                            .readText())
                    .containsPattern(TRACE.substring(0, 36) + "\\p{XDigit}{16}-01$")
                    .doesNotContain(TRACE);
            client.close();
        });
        assertThat(meters.get("http.server.requests")
                        .tags("method", "OTHER", "uri", "/all", "status", "201", "outcome", "SUCCESS")
                        .timer()
                        .count())
                .isOne();
        assertThat(meters.get("http.client.requests")
                        .tags("method", "GET", "status", "201")
                        .timer()
                        .count())
                .isOne();
    }
}
