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
            var bootstrap = new UdpBootstrap(group).handle((channel, datagram) -> channel.write(datagram));
            // Only a bind without reusePort fails if another copy has the port.
            UdpChannel first = bootstrap.bind(listen.host, listen.port).join();
            if (listen.loops > 1) {
                // One socket for each loop, between which the kernel spreads the senders.
                first.close();
                first.closed().join();
                first = bootstrap.reusePort(true).bind(first.localAddress()).join();
            }
            for (int i = 1; i < listen.loops; i++) {
                bootstrap.bind(first.localAddress()).join();
            }
            Runtime.getRuntime().addShutdownHook(new Thread(group::close));
            listen.announce(first.localAddress().getPort(), group);
            first.closed().join();
        }
    }
}
