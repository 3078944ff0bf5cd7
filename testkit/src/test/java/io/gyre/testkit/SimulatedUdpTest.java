package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason;
import io.gyre.loop.EventLoopGroup;
import io.gyre.udp.Datagram;
import io.gyre.udp.UdpBootstrap;
import io.gyre.udp.UdpChannel;
import io.gyre.udp.UdpHandler;
import java.net.PortUnreachableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** UDP when the kernel has no room, batches are split and calls race, which loopback sockets never show. */
class SimulatedUdpTest {
    private static final class Inbox implements UdpHandler {
        final List<String> texts = new ArrayList<>();
        final List<Exception> errors = new ArrayList<>();

        @Override
        public void onRead(UdpChannel channel, Datagram datagram) {
            texts.add(datagram.payload().text());
        }

        @Override
        public void onError(UdpChannel channel, Exception cause) {
            errors.add(cause);
        }
    }

    @Test
    void anEchoKeepsItsOrderAcrossPausesUntilItsPortCloses() {
        Simulation.run(50, simulation -> {
            var inbox = new Inbox();
            var bootstrap = new UdpBootstrap(simulation.group(2));
            UdpChannel server = bootstrap.handle(UdpChannel::write).bind(0).join();
            UdpChannel client =
                    bootstrap.handle(inbox).connect(server.localAddress()).join();
            for (String text : numbers(100)) {
                client.write(Bytes.of(text));
                if (simulation.random().nextInt(10) == 0) {
                    client.pauseReading();
                    int seen = inbox.texts.size();
                    simulation.step(simulation.random().nextInt(1, 10));
                    assertThat(inbox.texts).hasSize(seen);
                    client.resumeReading();
                    simulation.step(simulation.random().nextInt(1, 4));
                }
            }
            simulation.runUntilIdle();
            assertThat(inbox.texts).isEqualTo(numbers(100));

            server.close();
            server.closed().join();
            client.write(Bytes.EMPTY);
            simulation.runUntilIdle();
            assertThat(inbox.errors).singleElement().isInstanceOf(PortUnreachableException.class);
        });
    }

    @Test
    void whatAShutdownLeavesUnsentIsOwnedUpTo() {
        Simulation.run(100, simulation -> {
            var inbox = new Inbox();
            UdpChannel receiver = new UdpBootstrap(simulation.group(1))
                    .handle(inbox)
                    .bind("127.0.0.1", 0)
                    .join();
            EventLoopGroup group = simulation.group(1);
            UdpChannel sender = new UdpBootstrap(group).handle(inbox).bind(0).join();
            List<CompletableFuture<Void>> receipts = new ArrayList<>();
            for (String text : numbers(100)) {
                receipts.add(sender.send(new Datagram(Bytes.of(text), receiver.localAddress())));
            }
            boolean graceful = simulation.random().nextBoolean();
            group.shutdown(Duration.ofSeconds(graceful ? 1 : 0));
            CloseReason reason = sender.closed().join();
            simulation.runUntilIdle();

            int sent = inbox.texts.size();
            assertThat(inbox.texts).isEqualTo(numbers(graceful ? 100 : sent));
            assertThat(reason.unsent()).isEqualTo(sent < 100);
            assertThat(receipts.subList(0, sent))
                    .allSatisfy(done -> assertThat(done).isCompleted());
            assertThat(receipts.subList(sent, 100)).allMatch(CompletableFuture::isCompletedExceptionally);
        });
    }

    private static List<String> numbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }
}
