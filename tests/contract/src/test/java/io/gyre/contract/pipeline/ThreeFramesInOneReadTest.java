package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.PassingStage;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.fixtures.XorStage;
import java.util.function.Consumer;

/** The handler acts on the first of three frames that came together, with and without a stage under the codec. */
class ThreeFramesInOneReadTest {
    private enum Under {
        NOTHING,
        STAGE,
        BYTE_STAGE
    }

    private static final class ActsOnFirst extends Recorder<String, String> {
        private final Consumer<Channel<String>> action;

        ActsOnFirst(Rig rig, Under under, Consumer<Channel<String>> action) throws Exception {
            this.action = action;
            var client = rig.connect(rig.serve(p -> words(
                    switch (under) {
                        case NOTHING -> p;
                        case STAGE -> p.add(new PassingStage<Buffer, Payload>());
                        case BYTE_STAGE -> p.add(new XorStage());
                    },
                    this)));
            byte[] packet = Packets.frames("one", "two", "three");
            client.getOutputStream().write(under == Under.BYTE_STAGE ? new XorStage.Keystream().apply(packet) : packet);
            client.shutdownOutput();
        }

        @Override
        public void onRead(Channel<String> channel, String message) throws Exception {
            super.onRead(channel, message);
            if (message.equals("one")) {
                action.accept(channel);
            }
        }
    }

    @OnEveryIo
    void aPauseHoldsTheOthersUntilTheResume(Rig rig) throws Exception {
        for (Under under : Under.values()) {
            var handler = new ActsOnFirst(rig, under, Channel::pauseReading);
            assertThat(handler.next()).isEqualTo("one");
            Rig.await(handler.channel().drained());
            Rig.await(handler.channel().drained());
            assertThat(handler.messages).as("%s", under).isEmpty();
            handler.channel().resumeReading();
            assertEndsWith(handler, "two", "three");
        }
    }

    @OnEveryIo
    void aPauseAndAnImmediateResumeChangeNothing(Rig rig) throws Exception {
        for (Under under : Under.values()) {
            var handler = new ActsOnFirst(rig, under, channel -> {
                channel.pauseReading();
                channel.resumeReading();
            });
            assertEndsWith(handler, "one", "two", "three");
        }
    }

    @OnEveryIo
    void anUpgradeGivesTheOthersToTheNewHandler(Rig rig) throws Exception {
        for (Under under : Under.values()) {
            var second = new Recorder<String, String>();
            var first = new ActsOnFirst(rig, under, channel -> channel.upgrade(p -> words(p, second)));
            assertEndsWith(second, "two", "three");
            assertThat(first.messages).containsExactly("one");
        }
    }

    @OnEveryIo
    void aCloseDiscardsTheOthers(Rig rig) throws Exception {
        for (Under under : Under.values()) {
            assertEndsWith(new ActsOnFirst(rig, under, Channel::close), "one");
        }
    }

    private static ChannelPipeline.Ready<String> words(
            ChannelPipeline<Buffer, Payload> pipeline, ChannelHandler<String, String> handler) {
        return pipeline.add(Codecs.lengthPrefixed())
                .<String, String>map(Bytes::text, Bytes::of)
                .handle(handler);
    }

    private static void assertEndsWith(Recorder<String, String> handler, String... messages) throws Exception {
        assertThat(handler.reason().isOrderly()).as("%s", handler.reason()).isTrue();
        assertThat(handler.messages).containsExactly(messages);
    }
}
