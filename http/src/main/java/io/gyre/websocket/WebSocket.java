package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Attribute;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.Initializer;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpClient;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.UpgradeRefusedException;
import io.gyre.http.internal.message.Challenge;
import io.gyre.http.internal.message.Token;
import io.gyre.spi.loop.Checks;
import io.gyre.tls.TlsSession;
import io.gyre.websocket.WebSocketCodec.Terms;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * WebSocket (RFC 6455) for servers and clients: the settings, and the handshakes that use them. It is immutable, and
 * any thread may call it.
 */
public final class WebSocket {
    /** No subprotocol and no compression, messages of up to 1 MiB, and browsers only from the server's own origin. */
    public static final WebSocket DEFAULT = new WebSocket(List.of(), _ -> false, false, 1024 * 1024, Integer.MAX_VALUE);

    /** The subprotocol that a connection's handshake agreed on, if any. It is set before the pipeline is built. */
    public static final Attribute<String> PROTOCOL = Attribute.named("WebSocket subprotocol");

    private static final Pattern DEFAULT_PORT = Pattern.compile(":(80|443)$");

    /** Builds what is above a WebSocket's codec, as an {@link Initializer} does. */
    @FunctionalInterface
    public interface Stages<O> {
        /** Adds any stages, and returns what {@code handle}, {@code offload} or {@code blocking} returned. */
        Ready<O> addTo(ChannelPipeline<Message, Message> pipeline) throws Exception;
    }

    private final List<String> protocols;
    private final Predicate<String> origins;
    private final boolean compression;
    private final int maxMessageBytes;
    private final int maxFrameBytes;

    private WebSocket(
            List<String> protocols,
            Predicate<String> origins,
            boolean compression,
            int maxMessageBytes,
            int maxFrameBytes) {
        this.protocols = protocols;
        this.origins = origins;
        this.compression = compression;
        this.maxMessageBytes = maxMessageBytes;
        this.maxFrameBytes = maxFrameBytes;
    }

    /** A new group for a server's WebSockets, whose broadcasts are encoded once and not compressed. */
    public static ChannelGroup<Message> group() {
        return group(ChannelGroup.Policy.DEFAULT);
    }

    /** As {@link #group()}, with other limits. */
    public static ChannelGroup<Message> group(ChannelGroup.Policy policy) {
        return ChannelGroup.of(
                () -> DEFAULT.codec(false, false, false),
                message -> {
                    if (message instanceof Message.Close) {
                        throw new IllegalArgumentException(
                                "a Close cannot be broadcast; write it to each of members()");
                    }
                    return message;
                },
                policy);
    }

    /** These settings with subprotocols, the most preferred first. If the two sides share none, there is none. */
    public WebSocket protocols(String... names) {
        for (String name : names) {
            if (!name.matches(Token.PATTERN)) {
                throw new IllegalArgumentException("a subprotocol's name must be " + Token.RULE);
            }
        }
        return new WebSocket(List.of(names), origins, compression, maxMessageBytes, maxFrameBytes);
    }

    /** These settings for a server that also admits pages from other origins, such as {@code https://example.com}. */
    public WebSocket allowOrigins(Predicate<String> allowed) {
        return new WebSocket(
                protocols, Objects.requireNonNull(allowed, "allowed"), compression, maxMessageBytes, maxFrameBytes);
    }

    /** These settings with {@code permessage-deflate} offered or accepted, or not. */
    public WebSocket compression(boolean on) {
        return new WebSocket(protocols, origins, on, maxMessageBytes, maxFrameBytes);
    }

    /** These settings with another limit on a message that is read, before and after it is inflated. */
    public WebSocket maxMessageBytes(int bytes) {
        return new WebSocket(
                protocols, origins, compression, Checks.atLeast("maxMessageBytes", bytes, 1), maxFrameBytes);
    }

    /** These settings with longer messages written in fragments of this size, for peers that limit frames. */
    public WebSocket maxFrameBytes(int bytes) {
        return new WebSocket(
                protocols, origins, compression, maxMessageBytes, Checks.atLeast("maxFrameBytes", bytes, 1));
    }

    /** A server's answer to a request for a WebSocket: the switch to the given stages, or a 400, 403 or 426. */
    public <O> Answer accept(Request request, Stages<O> stages) {
        return answer(request, compression, terms -> p -> stages.addTo(p.add(new WebSocketCodec(terms))));
    }

    /**
     * As {@link #accept}, for a protocol such as MQTT that runs over a stream of bytes in binary messages. Any codec can go on
     * top. The framing stays through upgrades and admission, and is never compressed.
     */
    public Answer acceptBytes(Request request, Initializer pipeline) {
        return answer(request, false, _ -> p -> pipeline.initialize(p.add(new ByteStream(false, maxMessageBytes))));
    }

    private Answer answer(Request request, boolean compresses, Function<Terms, Initializer> pipelines) {
        Headers headers = request.headers();
        List<String> keys = headers.all("sec-websocket-key");
        if (!headers.contains("upgrade", "websocket")
                || !headers.all("sec-websocket-version").equals(List.of("13"))) {
            return switchingTo(Response.ofText(426, "this is a WebSocket, of version 13\n"))
                    .header("sec-websocket-version", "13");
        }
        if (!request.method().equals("GET")
                || request.version().equals("HTTP/1.0")
                || !headers.contains("connection", "upgrade")
                || keys.size() != 1
                || !Challenge.isKey(keys.getFirst())) {
            return Response.ofText(400, "a WebSocket begins with a GET in HTTP/1.1, Connection: upgrade, and a key\n");
        }
        if (!headers.all("origin").stream().allMatch(origin -> isOwn(origin, request) || origins.test(origin))) {
            return Response.ofText(403, "pages from that origin may not use this WebSocket\n");
        }
        String protocol = protocols.stream()
                .filter(headers.items("sec-websocket-protocol")::contains)
                .findFirst()
                .orElse(null);
        DeflateTerms deflate = compresses ? DeflateTerms.accepting(headers.items("sec-websocket-extensions")) : null;
        Response response =
                switchingTo(Response.of(101)).header("sec-websocket-accept", Challenge.proofOf(keys.getFirst()));
        if (protocol != null) {
            response = response.header("sec-websocket-protocol", protocol);
        }
        if (deflate != null) {
            response = response.header("sec-websocket-extensions", deflate.answer());
        }
        boolean deflates = deflate != null && deflate.letsServerDeflate();
        Initializer chosen = pipelines.apply(terms(false, deflate != null, deflates));
        return Answer.switching(response, p -> chosen.initialize(noting(protocol, p)));
    }

    /** As {@link #connect(HttpClient, Request, Stages)}, without headers of the caller's. */
    public <O> CompletableFuture<Channel<O>> connect(HttpClient client, String url, Stages<O> stages) {
        return connect(client, Request.get(url), stages);
    }

    /**
     * Opens a WebSocket to a request's {@code ws} or {@code wss} URL. The future fails with a
     * {@link UpgradeRefusedException} if the server gives an ordinary response, and with a {@link BadInputException} if
     * its handshake is wrong.
     */
    public <O> CompletableFuture<Channel<O>> connect(HttpClient client, Request request, Stages<O> stages) {
        return open(client, request, compression, terms -> p -> stages.addTo(p.add(new WebSocketCodec(terms))));
    }

    /** The client's side of {@link #acceptBytes}. It fails as {@link #connect(HttpClient, Request, Stages)} does. */
    public <O> CompletableFuture<Channel<O>> connectBytes(
            HttpClient client, Request request, Initializer.Typed<O> pipeline) {
        return open(
                client, request, false, _ -> p -> pipeline.initialize(p.add(new ByteStream(true, maxMessageBytes))));
    }

    private <O> CompletableFuture<Channel<O>> open(
            HttpClient client, Request request, boolean compresses, Function<Terms, Initializer.Typed<O>> pipelines) {
        String key = Challenge.newKey();
        Request asking = request.header("upgrade", "websocket")
                .header("connection", "upgrade")
                .header("sec-websocket-version", "13")
                .header("sec-websocket-key", key);
        if (!protocols.isEmpty()) {
            asking = asking.header("sec-websocket-protocol", String.join(", ", protocols));
        }
        if (compresses) {
            asking = asking.header("sec-websocket-extensions", DeflateTerms.OFFER);
        }
        return client.upgrade(asking, response -> {
            String flaw = flawIn(response.headers(), key, compresses);
            if (flaw != null) {
                throw new CompletionException(
                        BadInputException.handshakeFailed("the server's WebSocket handshake " + flaw, null));
            }
            boolean compressed =
                    !response.headers().items("sec-websocket-extensions").isEmpty();
            Initializer.Typed<O> chosen = pipelines.apply(terms(true, compressed, compressed));
            return p -> chosen.initialize(noting(response.header("sec-websocket-protocol"), p));
        });
    }

    private @Nullable String flawIn(Headers headers, String key, boolean compresses) {
        if (!headers.contains("upgrade", "websocket")
                || !headers.contains("connection", "upgrade")
                || !headers.all("sec-websocket-accept").equals(List.of(Challenge.proofOf(key)))) {
            return "does not answer ours";
        }
        List<String> chosen = headers.all("sec-websocket-protocol");
        if (chosen.size() > 1 || !protocols.containsAll(chosen)) {
            return "has a subprotocol that was not offered";
        }
        List<String> extensions = headers.items("sec-websocket-extensions");
        boolean offered = compresses && extensions.size() == 1 && DeflateTerms.answersOffer(extensions.getFirst());
        return extensions.isEmpty() || offered ? null : "has an extension, or terms for it, that were not offered";
    }

    private static ChannelPipeline<Buffer, Payload> noting(
            @Nullable String protocol, ChannelPipeline<Buffer, Payload> pipeline) {
        if (protocol != null) {
            pipeline.connection().set(PROTOCOL, protocol);
        }
        return pipeline;
    }

    WebSocketCodec codec(boolean isClient, boolean inflates, boolean deflates) {
        return new WebSocketCodec(terms(isClient, inflates, deflates));
    }

    private Terms terms(boolean isClient, boolean inflates, boolean deflates) {
        return new Terms(isClient, inflates, deflates, maxMessageBytes, maxFrameBytes);
    }

    private static Response switchingTo(Response response) {
        return response.header("upgrade", "websocket").header("connection", "upgrade");
    }

    /** Behind a balancer that ends TLS, a server cannot know its own scheme; one that has TLS itself does. */
    private static boolean isOwn(String origin, Request request) {
        boolean secure = request.connection().get(TlsSession.ATTRIBUTE) != null;
        String host = DEFAULT_PORT.matcher(request.host()).replaceFirst("");
        return origin.equalsIgnoreCase("https://" + host) || (!secure && origin.equalsIgnoreCase("http://" + host));
    }
}
