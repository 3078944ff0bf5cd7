package io.gyre.http;

import static io.gyre.http.internal.message.Messages.announcedLength;
import static io.gyre.http.internal.message.Messages.isConnect;

import io.gyre.channel.Connection;
import io.gyre.http.internal.client.Origin;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Target;
import io.gyre.http.internal.proxy.ForwardedFields;
import io.gyre.http.internal.proxy.Forwarding;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/**
 * A handler that forwards requests to upstream servers, in turn, and streams bodies both ways. If one cannot be sent a request,
 * the next is tried. It is immutable, and any thread may use it.
 *
 * <p>{@code bootstrap.pipeline(ReverseProxy.to(client, "http://10.0.0.1:8080").server().build())}
 */
public final class ReverseProxy implements HttpHandler {
    private final HttpClient client;
    private final List<Target.Absolute> upstreams;
    private final Predicate<Connection> trusted;
    private final AtomicInteger turn = new AtomicInteger();

    private ReverseProxy(HttpClient client, List<Target.Absolute> upstreams, Predicate<Connection> trusted) {
        this.client = client;
        this.upstreams = upstreams;
        this.trusted = trusted;
    }

    /** As {@link #to(HttpClient, List)}. */
    public static ReverseProxy to(HttpClient client, String... upstreams) {
        return to(client, List.of(upstreams));
    }

    /**
     * Forwards with a client's pools, TLS and deadlines, but past its filters and redirects. A path in a URL is put before each request's.
     *
     * @throws IllegalArgumentException if there is no URL, or one is not of HTTP or has a query
     */
    public static ReverseProxy to(HttpClient client, List<String> upstreams) {
        if (upstreams.isEmpty()) {
            throw new IllegalArgumentException("a reverse proxy needs an upstream");
        }
        return new ReverseProxy(
                Objects.requireNonNull(client, "client"),
                upstreams.stream().map(ReverseProxy::prefix).toList(),
                _ -> false);
    }

    /** This proxy, believing the forwarding fields that come on some connections, such as those of a balancer. By default it drops them all. */
    public ReverseProxy trusting(Predicate<Connection> peers) {
        return new ReverseProxy(client, upstreams, Objects.requireNonNull(peers, "peers"));
    }

    /** Starts on a server that has this as its handler, and streams all bodies to it but short ones. */
    public HttpServer.Builder server() {
        return HttpServer.builder(this)
                .streaming(request -> announcedLength(request) == Body.UNKNOWN
                        || announcedLength(request) > Forwarding.COLLECTED_BYTES);
    }

    @Override
    public Answer handle(Request request) {
        if (isConnect(request) || request.target().equals("*")) {
            throw new HttpException(501, "only requests for a path are forwarded");
        }
        String path = Target.rawPath(Target.checkNoFragment(request.target()));
        if (path.contains("..") || path.contains("%")) {
            // It must not climb out of the upstream's path, also if that decodes slashes.
            Target.checkNoDotDot(path);
        }
        Request onward = ForwardedFields.onward(request, trusted.test(request.connection()));
        return new Forwarding(
                        client.core,
                        upstreams,
                        Math.floorMod(turn.getAndIncrement(), upstreams.size()),
                        request,
                        onward)
                .start();
    }

    private static Target.Absolute prefix(String url) {
        Target.Absolute parts = Origin.urlOf(Request.get(url));
        Origin.of(parts);
        if (parts.rest().contains("?")) {
            throw new IllegalArgumentException("an upstream's URL cannot have a query");
        }
        return new Target.Absolute(
                parts.scheme(), parts.authority(), parts.rest().replaceFirst("/$", ""));
    }
}
