package io.gyre.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Server;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.testkit.Simulation;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import org.junit.jupiter.api.Test;

class HttpObservationsTest {
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private final ObservationRegistry registry = ObservationRegistry.create();

    /** Does what a tracer's handlers do with a context's carrier. */
    private static final class Propagation implements ObservationHandler<Observation.Context> {
        @Override
        public void onStart(Observation.Context context) {
            if (context instanceof ReceiverContext<?> received) {
                context.put("trace", read(received));
            } else if (context instanceof SenderContext<?> sent) {
                write(sent, context.getParentObservation().getContextView().getRequired("trace"));
            }
        }

        private static <C> String read(ReceiverContext<C> context) {
            return context.getGetter().get(context.getCarrier(), "traceparent");
        }

        private static <C> void write(SenderContext<C> context, String trace) {
            context.getSetter().set(context.getCarrier(), "traceparent", trace);
        }

        @Override
        public boolean supportsContext(Observation.Context context) {
            return true;
        }
    }

    @Test
    void aTraceCrossesAnOffloadedHandlerToItsClientAndBothAreTimed() {
        registry.observationConfig()
                .observationHandler(
                        DefaultMeterObservationHandler.builder(meters).build())
                .observationHandler(new Propagation());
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
                    .endsWith(TRACE);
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
