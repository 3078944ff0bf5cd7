package io.gyre.contract.offload;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A server with default settings for a JVM of its own, on the transport that its argument names. It prints its port,
 * and echoes each line after blocking for 20 ms. The line "stop" starts a graceful shutdown, after which it prints how
 * many lines it had dispatched to the handler.
 */
final class OffloadServerMain {
    private OffloadServerMain() {}

    public static void main(String[] args) throws Exception {
        var dispatched = new AtomicInteger();
        var stop = new CountDownLatch(1);
        try (var group = EventLoopGroup.builder()
                .transport(TransportKind.valueOf(args[0]))
                .build()) {
            Server server = new ServerBootstrap(group)
                    .pipeline(p -> p.add(Codecs.lines())
                            .<String, String>map(
                                    line -> {
                                        dispatched.incrementAndGet();
                                        return line;
                                    },
                                    line -> line)
                            .offload((channel, line) -> {
                                if (line.equals("stop")) {
                                    stop.countDown();
                                }
                                Thread.sleep(20);
                                channel.write(line);
                            }))
                    .bind("127.0.0.1", 0)
                    .join();
            System.out.println(server.port());
            // The limit keeps it from outliving a test that died.
            if (stop.await(120, SECONDS)) {
                server.shutdown(Duration.ofSeconds(60)).join();
                System.out.println(dispatched);
            }
        }
    }
}
