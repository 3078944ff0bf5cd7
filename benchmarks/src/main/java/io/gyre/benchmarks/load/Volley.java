package io.gyre.benchmarks.load;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.udp.UdpBootstrap;
import io.gyre.udp.UdpChannel;
import java.util.List;
import java.util.stream.Stream;

/** See {@link Shape#datagrams}. So few are on their way that loopback drops none. */
final class Volley extends Load {
    private final List<UdpChannel> sockets;

    Volley(Target target, int count, Bytes payload) {
        super(target);
        var bootstrap = new UdpBootstrap(target.loop()).handle((channel, reply) -> {
            if (!reply.payload().equals(payload)) {
                fail(new BadInputException("a datagram is wrong"));
            }
            answers++;
            channel.write(payload);
        });
        sockets = Stream.generate(() -> await(bootstrap.connect(target.address(0))))
                .limit(count)
                .toList();
        sockets.forEach(socket -> socket.write(payload));
    }

    @Override
    public void close() {
        sockets.forEach(UdpChannel::close);
        super.close();
    }
}
