package io.gyre.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.activej.eventloop.Eventloop;
import io.activej.http.HttpHeaderValue;
import io.activej.http.HttpHeaders;
import io.activej.http.HttpResponse;
import io.activej.http.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;

/** ActiveJ's HTTP server, on one loop. */
final class ActiveJServers implements Servers {
    private static final byte[] HELLO = Service.HELLO.getBytes(US_ASCII);
    private static final HttpHeaderValue TYPE = constant("text/plain");
    private static final HttpHeaderValue NAME = constant("peer");
    private static final HttpHeaderValue SOME_DATE = constant("Thu, 01 Jan 1970 00:00:00 GMT");

    @Override
    public int bind(Service service) {
        var port = new CompletableFuture<Integer>();
        Thread.ofPlatform().start(() -> {
            var loop = Eventloop.builder().withCurrentThread().build();
            HttpServer server = HttpServer.builder(
                            loop,
                            request -> HttpResponse.ofCode(request.getPath().equals("/plaintext") ? 200 : 404)
                                    .withHeader(HttpHeaders.CONTENT_TYPE, TYPE)
                                    .withHeader(HttpHeaders.SERVER, NAME)
                                    .withHeader(HttpHeaders.DATE, SOME_DATE)
                                    .withBody(HELLO)
                                    .toPromise())
                    .withListenAddress(new InetSocketAddress(InetAddress.ofLiteral(Setup.HOST), 0))
                    .build();
            try {
                server.listen();
                port.complete(server.getBoundAddresses().getFirst().getPort());
            } catch (IOException e) {
                port.completeExceptionally(e);
            }
            loop.run();
        });
        return port.join();
    }

    private static HttpHeaderValue constant(String text) {
        return HttpHeaderValue.ofBytes(text.getBytes(US_ASCII));
    }
}
