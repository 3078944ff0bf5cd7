package io.gyre.contract.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gyre.contract.support.Descriptors;
import io.gyre.contract.support.Descriptors.Descriptor;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A wake-up writes to a descriptor, whose number any new socket may have once the transport is closed. */
class WakeUpRaceTest {
    private final List<String> calls = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final Thread slow = Thread.ofPlatform().unstarted(this::submitUntilRejected);
    private EventLoopGroup group;

    @OnEveryTransport
    void aTransportIsNeitherClosedDuringAWakeUpNorWokenAfterwards(Rig rig) throws Exception {
        startGroup(rig);
        shutDownDuringAWakeUp();
        assertThat(group.terminated()).isNotDone();
        assertThat(calls).containsExactly("wakeUp");

        finishTheWakeUp();
        assertThat(calls).containsExactly("wakeUp", "close");
    }

    @OnEveryTransport
    void socketsThatOpenDuringAndAfterTheShutdownGetNoByteOfAWakeUp(Rig rig) throws Exception {
        assumeTrue(Descriptors.areListed(), "descriptors are listed only on Linux");
        var listener = rig.closeLater(new ServerSocket(0, 1, Rig.LOOPBACK));
        Set<Descriptor> before = Descriptors.open();
        startGroup(rig);
        List<Integer> wakeUpNumbers = numbers(Descriptors.openedSince(before).stream()
                .filter(descriptor -> descriptor.target().contains("eventfd")));
        shutDownDuringAWakeUp();

        List<Socket> sockets = openSockets(rig, listener);
        finishTheWakeUp();
        sockets.addAll(openSockets(rig, listener));
        assertThat(numbers(Descriptors.open().stream().filter(Descriptor::isSocket)))
                .as("the numbers of the new sockets")
                .containsAnyElementsOf(wakeUpNumbers);
        submitUntilRejected();
        group.shutdown(Duration.ZERO);

        for (Socket socket : sockets) {
            socket.shutdownOutput();
        }
        for (Socket socket : sockets) {
            assertThat(socket.getInputStream().readAllBytes()).isEmpty();
        }
    }

    private void startGroup(Rig rig) {
        rig.closeLater(() -> release.complete(null));
        group = rig.group(builder -> Internals.withTransport(builder, Loops.spiedOn(rig, method -> {
            if (method.equals("close")) {
                calls.add(method);
            } else if (method.equals("wakeUp") && Thread.currentThread() == slow) {
                calls.add(method);
                release.join();
            }
        })));
    }

    /** Stops a thread just before its write, and gives the loop the time to end if it wrongly would. */
    private void shutDownDuringAWakeUp() throws InterruptedException {
        var reactor = Internals.reactor(group.next());
        group.next().scheduleAtFixedRate(() -> {}, Duration.ofMillis(1), Duration.ofMillis(1));
        slow.start();
        Rig.await("a wake-up has begun", () -> !calls.isEmpty());
        group.shutdown(Duration.ZERO);
        Rig.await("the loop is shutting down", reactor::isShuttingDown);
        var _ = reactor.thread.join(Duration.ofMillis(50));
    }

    private void finishTheWakeUp() throws Exception {
        release.complete(null);
        Rig.await(group.terminated());
        slow.join();
    }

    private void submitUntilRejected() {
        try {
            for (int i = 0; i < 200_000; i++) {
                group.next().execute(() -> {});
                LockSupport.parkNanos(200_000);
            }
        } catch (RejectedExecutionException ended) {
            // The loop has ended.
        }
    }

    /** Both ends of a few connections. Each takes the lowest number that is free. */
    private static List<Socket> openSockets(Rig rig, ServerSocket listener) throws IOException {
        List<Socket> sockets = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            sockets.add(rig.closeLater(new Socket(Rig.LOOPBACK, listener.getLocalPort())));
            sockets.add(rig.closeLater(listener.accept()));
        }
        return sockets;
    }

    private static List<Integer> numbers(Stream<Descriptor> descriptors) {
        return descriptors.map(Descriptor::number).toList();
    }
}
