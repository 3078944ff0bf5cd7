package io.gyre.contract.broadcast;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.bind;
import static io.gyre.contract.support.Rig.callOn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelGroup.Policy;
import io.gyre.channel.ChannelGroup.WhenSlow;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.broadcast.GroupMembers.Member;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.DataInputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** What a group does about members and loops that fall behind. */
class ChannelGroupLimitsTest {
    private static final String BLOCK = "x".repeat(32 * 1024);
    private static final int MAX_BACKLOG_BYTES = 100_000;

    private ChannelGroup<String> group = groupThat(WhenSlow.ABORT);

    private static ChannelGroup<String> groupThat(WhenSlow action) {
        return ChannelGroup.of(Codecs::lines, Policy.DEFAULT.whenSlow(action).maxBacklogBytes(MAX_BACKLOG_BYTES));
    }

    @OnEveryTransport
    void aMemberThatStopsReadingIsClosedAndTheRestGetEverything(Rig rig) throws Exception {
        Member stalled = floodPastAStalledMember(rig, WhenSlow.ABORT);
        CloseReason reason = await(stalled.channel().connection().closed());
        assertThat(reason.kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
        assertThat(reason.message()).contains("maxBacklogBytes");
        assertThat(reason.unsent()).isTrue();
        assertThat(group.members()).doesNotContain(stalled.channel());
    }

    @OnEveryTransport
    void aSkippedMemberMissesWholeMessagesAndGetsNewOnesWhenItHasCaughtUp(Rig rig) throws Exception {
        Member stalled = floodPastAStalledMember(rig, WhenSlow.SKIP);
        stalled.channel().write("end");
        List<Integer> seen = new ArrayList<>();
        for (String line = stalled.next(); !line.equals("end"); line = stalled.next()) {
            seen.add(Integer.parseInt(line.substring(BLOCK.length())));
        }
        assertThat(seen).startsWith(0).isSorted().doesNotHaveDuplicates().hasSizeLessThan(blocks(rig));
        group.broadcast("fresh");
        assertThat(stalled.next()).isEqualTo("fresh");
    }

    @OnEveryTransport
    void aLargeFrameReachesEveryMemberWhole(Rig rig) throws Exception {
        ChannelGroup<Bytes> frames = ChannelGroup.of(Codecs::lengthPrefixed);
        Server server = bind(rig.server(rig.group(), rig.group(b -> b.loops(2)))
                .pipeline(p -> p.add(Codecs.lengthPrefixed()).handle((channel, _) -> frames.add(channel))));
        List<Socket> clients = List.of(rig.connect(server), rig.connect(server), rig.connect(server));
        for (Socket client : clients) {
            client.getOutputStream().write(new byte[Integer.BYTES]);
        }
        await("all have joined", () -> frames.size() == clients.size());
        byte[] large = Wire.random(300_000, 1);
        frames.broadcast(Bytes.copyOf(large));
        frames.broadcast(Bytes.EMPTY);
        for (Socket client : clients) {
            var in = new DataInputStream(client.getInputStream());
            assertThat(in.readNBytes(in.readInt())).isEqualTo(large);
            assertThat(in.readInt()).isZero();
        }
    }

    @OnEveryTransport
    void oneLargeMessageDoesNotMakeAMemberSlow(Rig rig) throws Exception {
        Member member = new GroupMembers(rig).join(group);
        String large = BLOCK.repeat(blocks(rig));
        group.broadcast(large);
        await(group.drained());
        callOn(member.loop(), () -> null);
        group.broadcast("small");
        await(group.drained());
        assertThat(member.rest()).extracting(String::length).containsExactly(large.length(), "small".length());
    }

    @OnEveryTransport
    void aBroadcastDoesNotCutShortAMemberThatIsAlreadyClosing(Rig rig) throws Exception {
        Member member = new GroupMembers(rig).join(group);
        for (int i = 0; i < blocks(rig); i++) {
            member.channel().write(BLOCK);
        }
        member.channel().close();
        callOn(member.loop(), () -> null);
        group.broadcast("not for it");
        await(group.drained());
        assertThat(member.rest().size()).isEqualTo(blocks(rig));
    }

    @OnEveryTransport
    void aLoopThatFallsBehindMakesTheGroupUnwritableAndThenRefuse(Rig rig) throws Exception {
        group = ChannelGroup.of(Codecs::lines, Policy.DEFAULT.maxPendingBytes(16L * BLOCK.length()));
        var members = new GroupMembers(rig);
        Member behind = members.join(group);
        Member prompt = members.join(group);
        assertThat(group.drained()).isCompleted();
        var held = new HeldLoop(rig, behind.loop());
        for (int i = 0; i < 16; i++) {
            assertThat(group.isWritable()).isEqualTo(i < 8);
            group.broadcast(BLOCK);
            assertThat(prompt.next()).isEqualTo(BLOCK);
        }
        assertThatThrownBy(() -> group.broadcast("refused")).hasMessageContaining("maxPendingBytes");
        CompletableFuture<Void> drained = group.drained();
        assertThat(drained).isNotDone();
        held.release();
        await(drained);
        assertThat(group.isWritable()).isTrue();
        assertThat(behind.rest()).hasSize(16).containsOnly(BLOCK);
    }

    @OnEveryTransport
    void drainedCompletesWhenTheLoopsEndInTheMiddleOfABroadcast(Rig rig) throws Exception {
        var members = new GroupMembers(rig);
        for (int i = 0; i < 600; i++) {
            members.join(group);
        }
        var held = members.workers.loops().stream()
                .map(loop -> new HeldLoop(rig, loop))
                .toList();
        group.broadcast("last words");
        CompletableFuture<Void> drained = group.drained();
        CompletableFuture<Void> terminated = members.workers.shutdown(Duration.ZERO);
        held.forEach(HeldLoop::release);
        await(terminated);
        assertThat(drained).isDone();
    }

    /** So many blocks are more than the kernel's buffers and a member's backlog hold. */
    private static int blocks(Rig rig) {
        return rig.setup.cramped ? 16 : 200;
    }

    private Member floodPastAStalledMember(Rig rig, WhenSlow action) throws Exception {
        group = groupThat(action);
        var members = new GroupMembers(rig);
        Member stalled = members.join(group);
        List<Member> readers = List.of(members.join(group), members.join(group));
        for (int i = 0; i < blocks(rig); i++) {
            group.broadcast(BLOCK + i);
            for (Member reader : readers) {
                assertThat(reader.next()).isEqualTo(BLOCK + i);
            }
        }
        return stalled;
    }
}
