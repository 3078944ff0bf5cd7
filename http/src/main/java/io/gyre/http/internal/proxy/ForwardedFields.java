package io.gyre.http.internal.proxy;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.contextOf;

import io.gyre.channel.Attribute;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Fields;
import io.gyre.stage.ProxyHeader;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Pattern;

/** The fields with which a reverse proxy passes a request on. */
public final class ForwardedFields {
    /** What servers take a proxy's word for. Some read an underscore as a dash. */
    private static final Pattern CLAIM = Pattern.compile("(?i)forwarded|x[-_]forwarded[-_].*|x[-_]real[-_]ip");

    /** The fields of a connection's last request, which mostly do for its next. */
    private static final Attribute<Made> LAST = Attribute.named("forwarded fields");

    private static final int MAX_KEPT_HOST_LENGTH = 128;

    private record Made(String host, String scheme, Headers first, Headers added) {}

    private ForwardedFields() {}

    /** The request with the fields and the trailers that are passed on. */
    public static Request onward(Request request, boolean trusted) {
        Request headed = request.headers(headOf(request, trusted));
        if (bodyOf(request) instanceof Body.Streamed(BodyPipe pipe)) {
            pipe.filterTrailers(ForwardedFields::harmless);
        }
        return request.trailers().isEmpty() ? headed : headed.trailers(harmless(request.trailers()));
    }

    /** Some servers merge trailers into the head. */
    private static Headers harmless(Headers trailers) {
        return trailers.isEmpty()
                ? trailers
                : Fields.matching(trailers.endToEnd(), name -> !name.equalsIgnoreCase("host") && !mayBeClaim(name));
    }

    private static Headers headOf(Request request, boolean trusted) {
        Headers own = request.headers().endToEnd();
        Headers kept = Fields.matching(
                own,
                name -> !name.equalsIgnoreCase("host")
                        && !(mayBeClaim(name) && (!trusted || name.equalsIgnoreCase("x-forwarded-for"))));
        Made made = trusted ? make(request, own) : madeAsBefore(request);
        Headers all = Fields.concat(Fields.concat(made.first, kept), made.added);
        return request.headers().contains("te") && request.headers().contains("te", "trailers")
                ? all.with("te", "trailers").with("connection", "te")
                : all;
    }

    private static Made madeAsBefore(Request request) {
        Made made = request.connection().get(LAST);
        if (made == null
                || !made.host.equals(request.host())
                || !made.scheme.equals(contextOf(request).scheme())) {
            made = make(request, Headers.NONE);
            if (made.host.length() <= MAX_KEPT_HOST_LENGTH) {
                request.connection().set(LAST, made);
            }
        }
        return made;
    }

    /** {@code believed} has whatever claims are to be built on. */
    private static Made make(Request request, Headers believed) {
        String host = request.host();
        String scheme = contextOf(request).scheme();
        String client = ProxyHeader.clientOf(request.connection()) instanceof InetSocketAddress address
                ? address.getAddress().getHostAddress().split("%", 2)[0]
                : "unknown";
        String node = client.contains(":") ? "\"[" + client + "]\"" : client;
        List<String> earlier = believed.all("x-forwarded-for");
        Headers added = Headers.of(
                "forwarded",
                "for=" + node + (host.isEmpty() ? "" : ";host=\"" + host + "\"") + ";proto=" + scheme,
                "x-forwarded-for",
                earlier.isEmpty() ? client : String.join(", ", earlier) + ", " + client);
        if (!believed.contains("x-forwarded-proto")) {
            added = added.with("x-forwarded-proto", scheme);
        }
        if (!host.isEmpty() && !believed.contains("x-forwarded-host")) {
            added = added.with("x-forwarded-host", host);
        }
        return new Made(host, scheme, host.isEmpty() ? Headers.NONE : Headers.of("host", host), added);
    }

    private static boolean mayBeClaim(String name) {
        return "fFxX".indexOf(name.charAt(0)) >= 0 && CLAIM.matcher(name).matches();
    }
}
