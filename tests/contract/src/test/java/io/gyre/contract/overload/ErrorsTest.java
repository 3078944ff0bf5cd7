package io.gyre.contract.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.ChildJvm;
import io.gyre.contract.support.ChildServer;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import io.gyre.loop.TransportKind;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** After an {@link Error}, service goes on or ends loudly. */
class ErrorsTest {
    @OnEveryIo
    void aStackOverflowAtAnyDepthOfAWriteLeavesTheChannelWorkingOrClosed(Rig rig) throws Exception {
        var handler = new Probe<String, String>((channel, _) -> writeFromTheDeep(channel));
        var accepted = Accepted.lines(rig, handler);
        Wire.write(accepted.peer(), "go\n");
        handler.awaitEvent("read go");
        OffLoop.letLoopSettle(rig);
        accepted.channel().close();
        try {
            assertThat(Wire.readToEof(accepted.peer())).matches("(whole\n)*");
        } catch (SocketException reset) {
            assertThat(handler.reason().isOrderly()).isFalse();
        }
        accepted.peer().close();
        handler.reason();
        Loops.assertEchoes(rig.connect(rig.serve(Loops.ECHO)));
    }

    /** Tries on the way back up, with a little more stack each time, until a write returns. */
    @SuppressWarnings("InfiniteRecursion") // it is meant to overflow the stack
    private static void writeFromTheDeep(Channel<String> channel) {
        try {
            writeFromTheDeep(channel);
        } catch (StackOverflowError full) {
            channel.write("whole");
        }
    }

    @OnEveryIo
    void anOutOfMemoryErrorInAHandlerEndsOnlyItsChannel(Rig rig) throws Exception {
        Server server = rig.serve(p -> p.add(Codecs.lines()).handle((channel, line) -> {
            if (line.equals("hog")) {
                throw new OutOfMemoryError("planted");
            }
            channel.write(line);
        }));
        Socket bystander = rig.connect(server);
        Socket culprit = rig.connect(server);
        Wire.write(culprit, "hog\n");
        assertThat(Wire.readLine(culprit)).isNull();
        Loops.assertEchoes(bystander);
        assertThat(rig.warnings).anyMatch(warning -> warning.getThrown() instanceof OutOfMemoryError);
    }

    @Test
    void aLoopWhoseOwnChannelsFillTheHeapClosesThem() throws Exception {
        try (var child =
                new ChildJvm(List.of(), false, TransportKind.AUTO, ChildJvm.NATIVE_ACCESS, "-Xmx24m", "-XX:+UseG1GC")) {
            Socket hoarder = child.connect();
            Wire.write(hoarder, "hoard\n");
            assertThat(Bulk.readToReset(hoarder)).isEmpty();
            Rig.await("it says so", () -> child.log().stream().anyMatch(line -> line.contains("cannot go on")));
            assertThatThrownBy(child::connect).isInstanceOf(ConnectException.class);
        }
    }

    @ParameterizedTest
    @EnumSource(value = TransportKind.class, names = "AUTO", mode = EnumSource.Mode.EXCLUDE)
    void afterTheHeapHasBeenFullAServerServesOrHasClosedItsPort(TransportKind kind) throws Exception {
        ChildJvm.requireTransport(kind);
        try (var child = new ChildJvm(List.of(), false, kind, ChildJvm.NATIVE_ACCESS, "-Xmx24m", "-XX:+UseSerialGC")) {
            Socket orders = child.connect();
            Wire.write(orders, "hog\n");
            try {
                for (int visits = 0;
                        child.log().stream().noneMatch(it -> it.contains(ChildServer.HEAP_FREED));
                        visits++) {
                    assertThat(visits)
                            .as(() -> "visits to a child that logged " + child.log())
                            .isLessThan(4000);
                    try (Socket visitor = child.connect()) {
                        Wire.write(visitor, "x".repeat(5000) + "\n");
                    }
                    Thread.sleep(5L * Program.SLOWNESS);
                }
                Loops.assertEchoes(child.connect());
            } catch (SocketException refusedOrResetInTheBacklog) {
                Rig.await("it says so", () -> child.log().stream().anyMatch(line -> line.contains("cannot go on")));
            }
        }
    }
}
