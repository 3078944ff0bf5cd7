package io.gyre.benchmarks.contenders;

import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;

/** Vert.x's HTTP and WebSocket server, on one loop and a native transport, with its optional checks off. */
final class VertxServers implements Servers {
    private static final Buffer HELLO = Buffer.buffer(Service.HELLO);

    @Override
    public int bind(Service service) {
        for (String check : List.of("HttpHeadersValidation", "Metrics", "ContextTimings", "TCCL")) {
            System.setProperty("vertx.disable" + check, "true");
        }
        System.setProperty("vertx.cacheImmutableHttpResponseHeaders", "true");
        System.setProperty("vertx.disableWebsockets", Boolean.toString(service != Service.WEBSOCKET));
        MultiMap headers = HttpHeaders.headers()
                .add(HttpHeaders.CONTENT_TYPE, "text/plain")
                .add(HttpHeaders.SERVER, "peer")
                .add(HttpHeaders.DATE, "Thu, 01 Jan 1970 00:00:00 GMT")
                .add(HttpHeaders.CONTENT_LENGTH, Integer.toString(HELLO.length()))
                .copy(false);
        HttpServer server = Vertx.vertx(
                        new VertxOptions().setEventLoopPoolSize(1).setPreferNativeTransport(true))
                .createHttpServer(
                        new HttpServerOptions().setHttp2ClearTextEnabled(false).setStrictThreadMode(true))
                .exceptionHandler(_ -> {});
        if (service == Service.WEBSOCKET) {
            server.webSocketHandler(socket -> socket.exceptionHandler(_ -> {}).handler(socket::writeBinaryMessage));
        } else {
            server.connectionHandler(connection -> connection.exceptionHandler(_ -> {}))
                    .requestHandler(request -> {
                        HttpServerResponse response =
                                request.response().setStatusCode("/plaintext".equals(request.path()) ? 200 : 404);
                        response.headers().setAll(headers);
                        response.end(HELLO);
                    });
        }
        return server.listen(0, Setup.HOST).await().actualPort();
    }
}
