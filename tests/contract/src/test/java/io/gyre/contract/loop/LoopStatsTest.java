package io.gyre.contract.loop;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static io.gyre.contract.support.Rig.await;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.stats.LoopStats;
import io.gyre.udp.UdpBootstrap;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** What {@link LoopStats} says of sockets. Its times are tested in core, on a fake clock. */
class LoopStatsTest {
    @OnEveryTransport
    void everyByteCountsOnceHoweverItTravels(Rig rig, @TempDir Path folder) throws Exception {
        var accepted = Accepted.raw(rig, rig.server(), new Probe<>((channel, in) -> channel.write(in)));
        long total = 0;
        // The large one is forwarded from where it was received.
        for (int size : new int[] {1, 3000, Bulk.scaled(rig, MIB) / 2}) {
            Bulk.upload(accepted.peer(), Bulk.noise(size));
            Bulk.expect(accepted.peer(), Bulk.noise(size));
            total += size;
            assertBytes(rig.loop(), total, total);
        }

        var file = FileRegion.of(
                Files.write(folder.resolve("file"), Bulk.noise(40 * KIB).toArray()));
        for (int size : new int[] {100, 40 * KIB}) {
            accepted.channel().write(file.slice(0, size));
            Bulk.expect(accepted.peer(), Bulk.noise(size));
        }
        LoopStats before = assertBytes(rig.loop(), total, total + 100 + 40 * KIB);

        var udp = await(new UdpBootstrap(rig.group())
                .handle((channel, datagram) -> channel.write(datagram.reply(Bytes.of("seven b"))))
                .bind("127.0.0.1", 0));
        var peer = rig.closeLater(new DatagramSocket(0, Rig.LOOPBACK));
        for (int size : new int[] {0, 500, 1000}) {
            peer.send(new DatagramPacket(new byte[size], size, udp.localAddress()));
        }
        LoopStats growth = assertBytes(rig.loop(), total + 1500, before.bytesWritten() + 21)
                .since(before);
        assertThat(List.of(growth.bytesRead(), growth.bytesWritten())).containsExactly(1500L, 21L);
        assertThat(growth.connections()).isOne();
        assertThat(growth.selectorRebuilds()).isZero();
    }

    @OnEveryTransport
    void queuedOutputIsWhatTheKernelHasNotTakenUntilItIsReadOrAborted(Rig rig) throws Exception {
        var accepted = Accepted.raw(rig, rig.server());
        Bytes large = Bulk.tooMuch(rig);
        accepted.channel().write(large);
        awaitStats(rig.loop(), it -> it.queuedBytes() > 0 && it.queuedBytes() + it.bytesWritten() == large.size());
        Bulk.expect(accepted.peer(), large);
        awaitStats(rig.loop(), it -> it.queuedBytes() == 0 && it.bytesWritten() == large.size());

        // A new connection, since the kernel's buffers for the first may have grown to hold it all.
        var doomed = Accepted.raw(rig, rig.server());
        doomed.channel().write(large);
        awaitStats(rig.loop(), it -> it.queuedBytes() > 0);
        doomed.channel().abort();
        doomed.handler().reason();
        assertThat(LoopStats.of(rig.loop()).queuedBytes()).isZero();
    }

    @OnEveryTransport
    void aHandOverMovesTheConnectionAndItsBacklogToTheWorker(Rig rig) throws Exception {
        Bytes large = Bulk.tooMuch(rig);
        var workers = rig.group(b -> b);
        EventLoop worker = workers.next();
        var login = new Probe<Buffer, Payload>((channel, in) -> {
            in.clear();
            channel.admit();
        });
        Socket client = rig.connect(Rig.bind(rig.server(rig.group(), workers)
                .admission(p -> p.handle(login))
                .pipeline(p -> p.handle((_, in) -> in.clear()))));
        login.channel().write(large);
        awaitStats(rig.loop(), it -> it.queuedBytes() > 0 && it.connections() == 1);
        Wire.write(client, "a");
        awaitStats(worker, it -> it.queuedBytes() > 0 && it.connections() == 1);
        LoopStats boss = awaitStats(rig.loop(), it -> it.queuedBytes() == 0 && it.connections() == 0);

        Bulk.expect(client, large);
        client.close();
        LoopStats end = awaitStats(worker, it -> it.closes(Kind.PEER_CLOSED) == 1 && it.queuedBytes() == 0);
        assertBytes(worker, 0, large.size() - boss.bytesWritten());
        assertThat(closes(LoopStats.of(rig.loop()))).isEmpty();
        assertThat(closes(end)).isEqualTo(Map.of(Kind.PEER_CLOSED, 1L));
    }

    @OnEveryTransport
    void connectionsAreCountedAndThenTheirReasonsForEnding(Rig rig) throws Exception {
        var server = rig.serve(p -> p.add(Codecs.lines(2000)).handle((channel, _) -> channel.abort()));
        assertThat(LoopStats.of(rig.loop()).pooledBytes()).isZero();
        Socket[] clients = new Socket[5];
        for (int i = 0; i < clients.length; i++) {
            clients[i] = rig.connect(server);
        }
        Wire.write(clients[0], "x".repeat(1000));
        awaitStats(rig.loop(), it -> it.connections() == 5 && it.pooledBytes() >= 1000);

        Wire.write(clients[0], "\n");
        clients[1].close();
        LoopStats first = awaitStats(rig.loop(), it -> closes(it).size() == 2);
        assertThat(closes(first)).isEqualTo(Map.of(Kind.ABORTED, 1L, Kind.PEER_CLOSED, 1L));
        clients[2].close();
        clients[3].close();
        Wire.reset(clients[4]);
        awaitStats(rig.loop(), it -> it.connections() == 0);
        LoopStats last = Rig.callOn(rig.loop(), () -> LoopStats.of(rig.loop()));
        assertThat(closes(last.since(first))).isEqualTo(Map.of(Kind.PEER_CLOSED, 2L, Kind.CONNECTION_LOST, 1L));
        assertThat(last.pooledBytes()).as("the free arrays").isGreaterThanOrEqualTo(1000);
    }

    /** A peer can have bytes before the loop has counted them. */
    private static LoopStats assertBytes(EventLoop loop, long read, long written) {
        LoopStats stats = awaitStats(loop, it -> it.bytesRead() >= read && it.bytesWritten() >= written);
        assertThat(List.of(stats.bytesRead(), stats.bytesWritten())).containsExactly(read, written);
        return stats;
    }

    /** Returns a snapshot from after the condition held. */
    private static LoopStats awaitStats(EventLoop loop, Predicate<LoopStats> condition) {
        await("the figures of " + loop + " are as expected", () -> condition.test(LoopStats.of(loop)));
        return LoopStats.of(loop);
    }

    private static Map<Kind, Long> closes(LoopStats stats) {
        return Stream.of(Kind.values())
                .filter(kind -> stats.closes(kind) != 0)
                .collect(Collectors.toMap(kind -> kind, stats::closes));
    }
}
