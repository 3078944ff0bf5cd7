package io.gyre.contract.broadcast;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ChannelGroup;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

class MembershipTest {
    @OnEveryIo
    void aChannelThatFramesItsMessagesOtherwiseIsRefused(Rig rig) throws Exception {
        var handler = new Probe<String, String>();
        var framed = Accepted.open(
                rig,
                rig.server()
                        .pipeline(p -> p.add(Codecs.lengthPrefixed())
                                .<String, String>map(Bytes::text, Bytes::of)
                                .handle(handler)),
                handler);
        ChannelGroup<String> lines = ChannelGroup.of(Codecs::lines);
        assertThatThrownBy(() -> lines.add(framed.channel()))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("codec");
        assertThat(lines.size()).isZero();
    }

    @OnEveryIo
    void aMemberOfManyGroupsGetsTheirMessagesInTheOrderOfTheCalls(Rig rig) throws Exception {
        var member = Accepted.lines(rig);
        var topics = Stream.generate(() -> ChannelGroup.<String>of(Codecs::lines))
                .limit(2000)
                .toList();
        topics.forEach(topic -> topic.add(member.channel()));
        var random = new Random(1);
        member.whileLoopIsBusy(() -> IntStream.range(0, 500).forEach(i -> {
            if (i % 7 == 0) {
                member.channel().write(Integer.toString(i));
            } else {
                topics.get(random.nextInt(topics.size())).broadcast(Integer.toString(i));
            }
        }));
        Bulk.expect(member.peer(), Bytes.of(OffLoop.numbers(0, 500)));
    }
}
