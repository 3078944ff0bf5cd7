package io.gyre.examples;

import io.gyre.udp.UdpBootstrap;
import io.gyre.udp.UdpChannel;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "udp-echo", description = "Sends back each datagram that it receives. Try it with nc -u.")
final class UdpEcho implements Runnable {
    @Mixin
    ListenOptions listen = new ListenOptions();

    @Mixin
    TransportOption transport = new TransportOption();

    @Override
    public void run() {
        try (var group = transport.group("worker", listen.loops)) {
            // One socket for each loop, between which the kernel spreads the senders.
            var bootstrap = new UdpBootstrap(group)
                    .reusePort(listen.loops > 1)
                    .handle((channel, datagram) -> channel.write(datagram));
            UdpChannel first = bootstrap.bind(listen.host, listen.port).join();
            for (int i = 1; i < listen.loops; i++) {
                bootstrap.bind(first.localAddress()).join();
            }
            Runtime.getRuntime().addShutdownHook(new Thread(group::close));
            listen.announce(first.localAddress().getPort(), group);
            first.closed().join();
        }
    }
}
