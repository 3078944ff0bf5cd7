package io.gyre.soak;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Connection;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.testkit.Authority;
import java.security.cert.CertificateEncodingException;
import java.util.Base64;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/**
 * The server's process: a boss and two workers, with a port for each way to serve. Ephemeral ports need only differ for
 * one destination, so each port also has the whole range for its share of the connections and their TIME_WAIT.
 */
final class Servers {
    private static final Attribute<Answerer> ANSWERER = Attribute.named("answerer");

    /** Answers one request on the boss, so that the hand-over has later requests and an answer to carry along. */
    private record Doorman(Answerer answerer) implements ChannelHandler<Bytes, Bytes> {
        @Override
        public void onRead(Channel<Bytes> channel, Bytes request) throws Exception {
            answerer.onRead(channel, request);
            channel.connection().set(ANSWERER, answerer);
            channel.admit();
        }

        @Override
        public void onError(Channel<Bytes> channel, Exception cause) {
            answerer.onError(channel, cause);
        }

        @Override
        public void onClose(Channel<Bytes> channel, CloseReason reason) {
            answerer.onClose(channel, reason);
        }
    }

    private Servers() {}

    /** Takes the transport. */
    public static void main(String[] args) throws CertificateEncodingException {
        var side = new Side("server", TransportKind.valueOf(args[0]));
        EventLoopGroup boss = side.group("boss", 1);
        EventLoopGroup workers = side.group("worker", 2);
        var ports = new StringJoiner(",");
        for (boolean admits : new boolean[] {false, true}) {
            for (boolean offloads : new boolean[] {false, true}) {
                ports.add(Integer.toString(listen(new ServerBootstrap(boss, workers), side.tally, admits, offloads)));
            }
        }
        var authority = new Authority();
        String crowdPorts = CrowdServer.start(workers, authority.issue(Side.HOST)).stream()
                .map(server -> Integer.toString(server.port()))
                .collect(Collectors.joining(","));
        side.obey(
                String.join(
                        " ",
                        ports.toString(),
                        crowdPorts,
                        Base64.getEncoder()
                                .encodeToString(authority.certificate().getEncoded())),
                _ -> {},
                _ -> {});
    }

    private static int listen(ServerBootstrap bootstrap, Tally tally, boolean admits, boolean offloads) {
        if (admits) {
            bootstrap
                    .admissionTimeout(Side.NEVER)
                    .admission(p -> p.add(Codecs.lengthPrefixed()).handle(new Doorman(new Answerer(tally))));
        }
        return Side.configure(bootstrap)
                .maxConnections(Integer.MAX_VALUE)
                .pipeline(p -> {
                    Answerer answerer = admits ? admitted(p.connection()) : new Answerer(tally);
                    var frames = p.add(Codecs.lengthPrefixed());
                    return offloads ? frames.offload(answerer) : frames.handle(answerer);
                })
                .bind(Side.HOST, 0)
                .join()
                .port();
    }

    private static Answerer admitted(Connection connection) {
        return Objects.requireNonNull(connection.get(ANSWERER), "the hand-over lost an attribute");
    }
}
