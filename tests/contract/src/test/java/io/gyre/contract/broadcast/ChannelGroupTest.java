package io.gyre.contract.broadcast;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.callOn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.codec.Codecs;
import io.gyre.contract.broadcast.GroupMembers.Member;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Who gets a broadcast, and in what order. */
class ChannelGroupTest {
    private final ChannelGroup<String> group = ChannelGroup.of(Codecs::lines);

    @OnEveryIo
    void aBroadcastIsEncodedOnceAndReachesMembersOnEveryLoop(Rig rig) throws Exception {
        var encodings = new AtomicInteger();
        ChannelGroup<String> counted =
                ChannelGroup.of(Codecs::lines, (String line) -> line + encodings.incrementAndGet());
        var members = new GroupMembers(rig);
        List<Member> all = new ArrayList<>();
        for (int i = 0; i < 140; i++) {
            all.add(members.join(counted));
        }
        counted.broadcast("a");
        counted.broadcast("b");
        assertThat(all).extracting(Member::loop).hasSameElementsAs(members.workers.loops());
        for (Member member : all) {
            assertThat(List.of(member.next(), member.next())).containsExactly("a1", "b2");
        }
    }

    @OnEveryIo
    void broadcastsOfTwoGroupsAndWritesKeepTheirOrderFromAnyThread(Rig rig) throws Exception {
        var members = new GroupMembers(rig);
        ChannelGroup<String> second = ChannelGroup.of(Codecs::lines);
        Member member = members.join(group);
        EventLoop elsewhere = members.join(ChannelGroup.of(Codecs::lines)).loop();
        second.add(member.channel());
        List<Consumer<String>> ways = List.of(group::broadcast, second::broadcast, member.channel()::write);
        List<String> sent = new ArrayList<>();
        byte[] choices = Wire.random(3000, 1);
        Callable<Void> burst = () -> {
            for (int i = 0; i < 20; i++) {
                String line = String.valueOf(sent.size());
                ways.get(Math.floorMod(choices[sent.size()], 3)).accept(line);
                sent.add(line);
            }
            return null;
        };
        while (sent.size() < choices.length) {
            burst.call();
            callOn(member.loop(), burst);
            callOn(elsewhere, burst);
        }
        assertThat(member.rest()).isEqualTo(sent);
    }

    @OnEveryIo
    void membersSeeConcurrentBroadcastsInOneOrder(Rig rig) throws Exception {
        var members = new GroupMembers(rig);
        Member first = members.join(group);
        Member second = members.join(group);
        List<String> lines = IntStream.range(0, 3000).mapToObj(String::valueOf).toList();
        try (var threads = Executors.newFixedThreadPool(3)) {
            lines.forEach(line -> threads.execute(() -> group.broadcast(line)));
        }
        List<String> seen = first.rest();
        assertThat(seen).hasSameSizeAs(lines).isEqualTo(second.rest());
        assertThat(Set.copyOf(seen)).hasSameSizeAs(lines);
    }

    @OnEveryIo
    void aMemberGetsExactlyTheBroadcastsBetweenItsAddAndItsRemove(Rig rig) throws Exception {
        Member member = new GroupMembers(rig).join(group);
        Callable<Void> leaveAndReturn = () -> {
            group.broadcast("in");
            assertThat(group.remove(member.channel())).isTrue();
            assertThat(group.remove(member.channel())).isFalse();
            group.broadcast("out");
            assertThat(group.add(member.channel())).isTrue();
            assertThat(group.add(member.channel())).isFalse();
            group.broadcast("back");
            return null;
        };
        var held = new HeldLoop(rig, member.loop());
        leaveAndReturn.call();
        held.release();
        callOn(member.loop(), leaveAndReturn);
        assertThat(member.rest()).containsExactly("in", "back", "in", "back");
    }

    @OnEveryIo
    void aBroadcastCanLeaveOneMemberOut(Rig rig) throws Exception {
        var members = new GroupMembers(rig);
        Member author = members.join(group);
        Member other = members.join(group);
        group.broadcast("mine", author.channel());
        group.broadcast("all");
        assertThat(author.rest()).containsExactly("all");
        assertThat(other.rest()).containsExactly("mine", "all");
    }

    @OnEveryIo
    void aClosedMemberLeavesAndCannotReturn(Rig rig) throws Exception {
        var members = new GroupMembers(rig);
        Member gone = members.join(group);
        Member staying = members.join(group);
        gone.socket().close();
        await(gone.channel().connection().closed());
        assertThat(group.add(gone.channel())).isFalse();
        assertThat(group.members()).containsExactly(staying.channel());
    }

    @OnEveryIo
    void anUpgradedMemberLeavesAndItsNewChannelCanJoin(Rig rig) throws Exception {
        var members = new GroupMembers(rig);
        Member member = members.join(group);
        group.broadcast("before");
        Wire.write(member.socket(), "upgrade\n");
        Channel<String> upgraded = members.nextOpened();
        assertThat(group.size()).isZero();
        assertThat(group.add(member.channel())).isFalse();
        group.broadcast("between");
        assertThat(group.add(upgraded)).isTrue();
        group.broadcast("after");
        assertThat(member.rest()).containsExactly("before", "after");
    }

    @OnEveryIo
    void aMessageThatCannotBeEncodedReachesNobodyAndClosesNobody(Rig rig) throws Exception {
        ChannelGroup<String> numbers = ChannelGroup.of(Codecs::lines, (String line) -> "#" + Integer.parseInt(line));
        Member member = new GroupMembers(rig).join(numbers);
        assertThatThrownBy(() -> numbers.broadcast("one")).isInstanceOf(IllegalArgumentException.class);
        numbers.broadcast("2");
        assertThat(member.rest()).containsExactly("#2");
    }
}
