package io.gyre.contract.support;

import io.gyre.channel.Channel;
import io.gyre.channel.Connection;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.udp.UdpBootstrap;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;

/** A line echo server on the transport that its argument names. It prints that and its port, and runs until EOF. */
public final class ChildServer {
    public static final String HEAP_FREED = "the heap is free again";

    private ChildServer() {}

    public static void main(String[] arguments) throws IOException {
        try (var group = EventLoopGroup.builder()
                .loops(1)
                .blockedLoopWarning(Duration.ofSeconds(Integer.getInteger("gyre.slowness", 1)))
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
            case "turns" -> channel.write(Long.toString(Internals.turns(group.next())));
            case "wildcards" ->
                new ServerBootstrap(group)
                        .pipeline(p -> p.handle((_, _) -> {}))
                        .bind(0)
                        .thenAcceptBoth(
                                new UdpBootstrap(group).handle((_, _) -> {}).bind(0),
                                (tcp, udp) -> channel.write(((InetSocketAddress) tcp.localAddress()).getAddress() + " "
                                        + udp.localAddress().getAddress()));
            case "hog" -> new Thread(ChildServer::fillTheHeapForAMoment).start();
            case "hoard" -> hoard(channel.connection());
            case "exit" -> {
                Runtime.getRuntime().addShutdownHook(new Thread(group::close));
                System.exit(3);
            }
            default -> channel.write(line);
        }
    }

    /** Fills the heap with what only the end of this connection can free. */
    private static void hoard(Connection connection) {
        var kept = new Object[1];
        connection.closed().thenRun(() -> kept[0] = null);
        fillTheHeap(kept);
        kept[0] = new Object[] {kept[0], new byte[1024]};
    }

    private static void fillTheHeapForAMoment() {
        try {
            fillTheHeap(new Object[1]);
        } finally {
            // Linking the code that catches the error may itself run out of memory.
            System.err.println(HEAP_FREED);
        }
    }

    private static void fillTheHeap(Object[] chain) {
        for (int size = 1 << 16, failures = 0; failures < 20; ) {
            try {
                var link = new Object[size];
                link[0] = chain[0];
                chain[0] = link;
            } catch (OutOfMemoryError full) {
                size = Math.max(1, size / 4);
                failures++;
            }
        }
    }
}
