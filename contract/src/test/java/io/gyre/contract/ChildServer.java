package io.gyre.contract;

import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.reactor.Reactor;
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
                    .pipeline(p -> p.add(Codecs.lines())
                            .handle((channel, line) -> channel.write(
                                    line.equals("turns")
                                            ? Long.toString(
                                                    Reactor.of(group.next()).turns())
                                            : line)))
                    .bind(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0))
                    .join();
            System.out.println(group.transport() + " " + server.port());
            var _ = System.in.read();
        }
    }
}
