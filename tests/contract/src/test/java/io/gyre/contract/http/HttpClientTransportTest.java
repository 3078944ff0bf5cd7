package io.gyre.contract.http;

import static io.gyre.contract.support.Rig.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Server;
import io.gyre.client.PoolLimits;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.http.Answer;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;

/** The HTTP client over real sockets. */
class HttpClientTransportTest {
    @OnEveryTransport
    void aPoolServesManyCallersAndEachFutureEndsWithATimeoutOrTheGroup(Rig rig) throws Exception {
        var never = new CompletableFuture<Response>();
        rig.closeLater(() -> never.complete(Response.ok()));
        Server server = rig.serve(HttpServer.builder(request -> request.hasPath("/never")
                        ? Answer.later(never.copy())
                        : Response.ok().body(request.stream()))
                .streaming(_ -> true)
                .build());
        String url = "http://127.0.0.1:" + server.port();
        var group = rig.group(builder -> builder.loops(2));
        HttpClient client = HttpClient.builder(rig.client(group))
                .pool(PoolLimits.DEFAULT.maxChannels(3))
                .build();

        var echoes = IntStream.range(0, 30)
                .mapToObj(n -> client.send(Request.post(url).body("" + n)))
                .toList();
        for (int n = 0; n < echoes.size(); n++) {
            assertThat(await(echoes.get(n)).text()).isEqualTo("" + n);
        }
        assertThat(server.connections()).isBetween(1, 3);

        var givenUp = client.send(Request.get(url + "/never")).orTimeout(10, MILLISECONDS);
        assertThatThrownBy(() -> await(givenUp)).hasCauseInstanceOf(TimeoutException.class);

        // One body streams out and back, and as it comes back is another request's.
        byte[] noise = new byte[300_000];
        new Random(1).nextBytes(noise);
        Response first = await(client.stream(Request.post(url).body(Bytes.copyOf(noise))));
        assertThat(await(client.send(Request.post(url).body(first.stream()))).body())
                .isEqualTo(Bytes.copyOf(noise));

        var unanswered = IntStream.range(0, 5)
                .mapToObj(_ -> client.send(Request.get(url + "/never")))
                .toList();
        await(group.shutdown(Duration.ZERO));
        unanswered.forEach(
                response -> assertThatThrownBy(() -> await(response)).isInstanceOf(ExecutionException.class));
        assertThatThrownBy(() -> await(client.send(Request.get(url)))).isInstanceOf(ExecutionException.class);
    }
}
