package io.gyre.contract.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpConnection;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.http.Response;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Many threads that send requests on one connection, some of which must wait there while others need not. */
class SharedConnectionTest {
    private static final int CALLERS = 16;
    private static final int CALLS = 300;

    private final Rig rig = new Rig(Setup.NIO);

    @ParameterizedTest
    @EnumSource
    void eachGetsItsOwnResponse(HttpVersion version) throws Exception {
        int port = rig.serve(HttpServer.of(request -> Response.ofText(request.path())))
                .port();
        HttpClient client =
                rig.closeLater(HttpClient.builder(rig.client()).only(version).build());
        HttpConnection connection = Rig.await(client.connect("http://127.0.0.1:" + port));
        Bytes body = Bulk.noise(70_000);
        var callers = IntStream.range(0, CALLERS).mapToObj(caller -> (Callable<Void>) () -> {
            for (int i = 0; i < CALLS; i++) {
                String path = "/" + caller + "/" + i;
                Request request = i % 8 == 0
                        ? Request.post(path).header("expect", "100-continue").body(body)
                        : i % 8 == 4 ? Request.post(path).body(body) : Request.get(path);
                assertThat(Rig.await(connection.send(request)).body().text()).isEqualTo(path);
            }
            return null;
        });
        try (var threads = Executors.newCachedThreadPool()) {
            for (var done : threads.invokeAll(callers.toList())) {
                done.get();
            }
        }
    }
}
