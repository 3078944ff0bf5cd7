package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.XorStage;
import java.util.concurrent.CompletableFuture;

class UpgradeTest {
    private final Echoer<Bytes> frames = new Echoer<>();
    private final Initializer.Typed<Bytes> toFrames =
            p -> p.add(Codecs.lengthPrefixed()).handle(frames);

    @OnEveryIo
    void aRawHandlerPicksAProtocolFromBytesThatItLeavesUnread(Rig rig) throws Exception {
        Initializer detecting = p -> p.handle((channel, in) -> {
            if (in.getByte(0) == 0) {
                channel.upgrade(toFrames);
            } else {
                channel.upgrade(q -> q.add(Codecs.lines()).handle(new Echoer<>()));
            }
        });
        assertThat(Packets.exchange(rig, detecting, "a\r\nb\n")).isEqualTo("a\nb\n");
        assertThat(Packets.exchange(rig, detecting, Packets.frames("c"))).isEqualTo(Packets.frames("c"));
        assertThat(frames.messages).containsExactly(Bytes.of("c"));
    }

    @OnEveryIo
    void framesInTheSamePacketAsTheLastLineGoToTheNewChain(Rig rig) throws Exception {
        var lines = new Echoer<String>() {
            @Override
            public void onRead(Channel<String> channel, String line) throws Exception {
                super.onRead(channel, line);
                channel.upgrade(toFrames).write(Bytes.of("hi"));
            }
        };
        byte[] request = Packets.join(Packets.text("go\n"), Packets.frames("a\n", "b"));
        assertThat(Packets.exchange(rig, p -> p.add(Codecs.lines()).handle(lines), request))
                .isEqualTo(Packets.join(Packets.text("go\n"), Packets.frames("hi", "a\n", "b")));
        assertThat(frames.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
        assertThat(frames.opened).isDone();
        assertThat(frames.channel().connection()).isSameAs(lines.channel().connection());
        assertThat(lines.messages).containsExactly("go");
        assertThat(lines.closed).isNotDone();
    }

    @OnEveryIo
    void aByteStageSwitchedOnMidStreamSurvivesASecondUpgrade(Rig rig) throws Exception {
        ChannelHandler<String, String> secret = (channel, line) -> {
            channel.write(line);
            channel.upgrade(toFrames);
        };
        Initializer server = p -> p.add(Codecs.lines()).handle((channel, line) -> {
            channel.write(line);
            channel.upgrade(q -> q.add(new XorStage()).add(Codecs.lines()).handle(secret));
        });
        byte[] hidden = Packets.join(Packets.text("secret\n"), Packets.frames("a", "b"));
        byte[] request = Packets.join(Packets.text("plain\n"), new XorStage.Keystream().apply(hidden));
        assertThat(Packets.exchange(rig, server, request)).isEqualTo(request);
        assertThat(frames.messages).containsExactly(Bytes.of("a"), Bytes.of("b"));
    }

    @OnEveryIo
    void whatWasWrittenBeforeASecondByteStageDoesNotPassThroughIt(Rig rig) throws Exception {
        Initializer server = p -> p.add(new XorStage()).add(Codecs.lines()).handle((channel, line) -> {
            channel.write(line);
            channel.upgrade(q -> toFrames.initialize(q.add(new XorStage())));
        });
        byte[] inner = new XorStage.Keystream().apply(Packets.frames("a"));
        byte[] request = new XorStage.Keystream().apply(Packets.join(Packets.text("again\n"), inner));
        assertThat(Packets.exchange(rig, server, request)).isEqualTo(request);
        assertThat(frames.messages).containsExactly(Bytes.of("a"));
    }

    @OnEveryIo
    void anotherThreadUpgradesAfterAPauseAndItsEarlierWritesUseTheOldChain(Rig rig) throws Exception {
        var lines = new Pausing();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle(lines)));
        client.getOutputStream().write(Packets.join(Packets.text("login\n"), Packets.frames("a\n")));
        assertThat(lines.next()).isEqualTo("login");
        lines.channel().write("welcome");
        lines.channel().upgrade(toFrames);
        assertThat(Packets.exchange(client, Packets.frames("b")))
                .isEqualTo(Packets.join(Packets.text("welcome\n"), Packets.frames("a\n", "b")));
        assertThat(lines.messages).isEmpty();
    }

    @OnEveryIo
    void theOldChannelClosesButNeitherWritesNorUpgrades(Rig rig) throws Exception {
        var lines = new Pausing();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle(lines)));
        Wire.write(client, "go\n");
        lines.next();
        var old = lines.channel();
        old.upgrade(toFrames).write(Bytes.of("new"));
        assertThat(old.write("off the loop")).isFalse();
        assertThat(Rig.callOn(rig.loop(), () -> old.write("on the loop"))).isFalse();
        assertThat(old.isWritable()).isFalse();
        assertThatThrownBy(() -> Rig.await(old.send("sent")))
                .hasCauseInstanceOf(ChannelClosedException.class)
                .hasMessageContaining("upgrade");
        assertThatIllegalStateException().isThrownBy(() -> old.upgrade(toFrames));
        old.close();
        assertThat(client.getInputStream().readAllBytes()).isEqualTo(Packets.frames("new"));
        client.close();
        assertThat(frames.reason().kind()).isEqualTo(Kind.CLOSED);
    }

    @OnEveryIo
    void outsideACallbackAnUpgradeNeedsAPauseThatBeganInOne(Rig rig) throws Exception {
        var lines = new Echoer<String>();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle(lines)));
        var channel = lines.channel();
        assertThatThrownBy(() -> Rig.callOn(rig.loop(), () -> channel.upgrade(toFrames)))
                .hasCauseInstanceOf(IllegalStateException.class);
        channel.pauseReading();
        Rig.callOn(rig.loop(), () -> null);
        assertThatIllegalStateException()
                .isThrownBy(() -> channel.upgrade(toFrames))
                .withMessageContaining("pauseReading");
        channel.resumeReading();
        Wire.write(client, "still lines\n");
        assertThat(Wire.readLine(client)).isEqualTo("still lines");
    }

    @OnEveryIo
    void anUpgradeFromAnotherThreadWithoutAPauseThrowsEvenDuringACallback(Rig rig) throws Exception {
        Initializer server = p -> p.add(Codecs.lines()).handle((channel, _) -> {
            var attempt = CompletableFuture.supplyAsync(() -> catchThrowable(() -> channel.upgrade(toFrames)));
            channel.write(Rig.await(attempt).getClass().getSimpleName());
        });
        assertThat(Packets.exchange(rig, server, "go\n")).isEqualTo("IllegalStateException\n");
    }

    @OnEveryIo
    void anInitializerThatThrowsLeavesTheOldChainWorking(Rig rig) throws Exception {
        Initializer server = p -> p.add(Codecs.lines()).handle((channel, line) -> {
            Throwable thrown = catchThrowable(() -> channel.upgrade(q -> {
                q.add(new XorStage());
                throw new IllegalArgumentException(line);
            }));
            channel.write(thrown.getMessage());
        });
        assertThat(Packets.exchange(rig, server, "a\nb\n")).isEqualTo("a\nb\n");
    }

    @OnEveryIo
    void messagesDecodedPastAnUpgradeAreNotLostSilently(Rig rig) throws Exception {
        Initializer server =
                p -> p.add(Codecs.lines()).add(new WordsStage()).handle((channel, _) -> channel.upgrade(toFrames));
        Packets.exchange(rig, server, "go extra\n");
        assertThat(frames.reason().kind()).isEqualTo(Kind.ERROR);
        assertThat(frames.reason().message()).contains("WordsStage");
    }

    @OnEveryIo
    void aChainInstalledAtEofHearsOfItToo(Rig rig) throws Exception {
        Initializer server = p -> p.add(Codecs.lines()).handle(new Recorder<>() {
            @Override
            public void onEof(Channel<String> channel) {
                channel.upgrade(toFrames);
            }
        });
        Packets.exchange(rig, server, "");
        assertThat(frames.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    private static final class Pausing extends Recorder<String, String> {
        @Override
        public void onRead(Channel<String> channel, String line) throws Exception {
            channel.pauseReading();
            super.onRead(channel, line);
        }
    }
}
