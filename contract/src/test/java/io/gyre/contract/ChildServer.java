package io.gyre.contract;

import io.gyre.channel.Channel;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.reactor.Reactor;
import io.gyre.udp.UdpBootstrap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A line echo server on the transport that its argument names. It prints that and its port, and runs until EOF. */
final class ChildServer {
    private ChildServer() {}

    public static void main(String[] arguments) throws IOException {
        try (var group = EventLoopGroup.builder()
                .loops(1)
                .transport(TransportKind.valueOf(arguments[0]))
                .build()) {
            var server = new ServerBootstrap(group)
                    .backlog(512)
                    .pipeline(p -> p.add(Codecs.lines()).handle((channel, line) -> obey(group, channel, line)))
                    .bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))
                    .join();
            System.out.println(group.transport() + " " + server.port());
            var _ = System.in.read();
        }
    }

    private static void obey(EventLoopGroup group, Channel<String> channel, String line) {
        switch (line) {
            case "turns" -> channel.write(Long.toString(Reactor.of(group.next()).turns()));
            case "wildcards" ->
                new ServerBootstrap(group)
                        .pipeline(p -> p.handle((_, _) -> {}))
                        .bind(0)
                        .thenAcceptBoth(
                                new UdpBootstrap(group).handle((_, _) -> {}).bind(0),
                                (tcp, udp) -> channel.write(((InetSocketAddress) tcp.localAddress()).getAddress() + " "
                                        + udp.localAddress().getAddress()));
            case "exit" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(group::close));
                System.exit(3);
            }
            default -> channel.write(line);
        }
    }
}
