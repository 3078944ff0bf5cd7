package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.PassingStage;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Stages that a user writes. */
class StageTest {
    /** Joins what is written in one turn into one line, and signs off. */
    private static final class Batching extends PassingStage<String, String> {
        private final List<String> batch = new ArrayList<>();

        @Override
        protected void onWrite(Channel<String> channel, String message) {
            batch.add(message);
            holdOutput(batch.size());
        }

        @Override
        protected void onFlush(Channel<String> channel) {
            if (!batch.isEmpty()) {
                channel.write(String.join("+", batch));
                batch.clear();
                holdOutput(0);
            }
        }

        @Override
        protected void onOutputEnd(Channel<String> channel) {
            channel.write("bye");
        }
    }

    /** Holds each message until an alarm, and lets one out for each. */
    private static class Pacing extends PassingStage<String, String> {
        private final ArrayDeque<String> held = new ArrayDeque<>();

        @Override
        protected void onWrite(Channel<String> channel, String message) {
            held.add(message);
            holdOutput(held.size());
            setAlarm(Duration.ofMillis(5));
        }

        @Override
        protected void onAlarm(Channel<String> channel) {
            release(channel);
        }

        final void release(Channel<String> channel) {
            channel.write(held.remove());
            holdOutput(held.size());
            if (!held.isEmpty()) {
                setAlarm(Duration.ofMillis(5));
            }
        }
    }

    @OnEveryIo
    void messagesMadeFromOneWaitOutAPauseInOrderAndAheadOfEof(Rig rig) throws Exception {
        var handler = new Echoer<String>() {
            @Override
            public void onRead(Channel<String> channel, String word) throws Exception {
                channel.pauseReading();
                super.onRead(channel, word);
            }
        };
        var client = rig.connect(
                rig.serve(p -> p.add(Codecs.lines()).add(new WordsStage()).handle(handler)));
        Wire.write(client, "a b c\nd e\n");
        client.shutdownOutput();
        for (String word : List.of("a", "b", "c", "d", "e")) {
            assertThat(Wire.readLine(client)).isEqualTo(word);
            assertThat(handler.next()).isEqualTo(word);
            assertThat(Rig.callOn(rig.loop(), handler.messages::size)).isZero();
            assertThat(handler.channel().isOpen()).isTrue();
            handler.channel().resumeReading();
        }
        assertThat(handler.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryIo
    void aStageFlushesOnceATurnAndHasTheLastWord(Rig rig) throws Exception {
        Initializer server = p -> p.add(Codecs.lines()).add(new Batching()).handle(new Echoer<>());
        assertThat(Packets.exchange(rig, server, "a\nb\nc\n")).isEqualTo("a+b+c\nbye\n");
    }

    @OnEveryIo
    void heldOutputCountsAsQueued(Rig rig) throws Exception {
        var holding = new PassingStage<String, String>() {
            @Override
            protected void onWrite(Channel<String> channel, String message) throws Exception {
                holdOutput(message.equals("hold") ? 1 << 20 : 0);
            }
        };
        var handler = new Recorder<String, String>();
        rig.connect(rig.serve(p -> p.add(Codecs.lines()).add(holding).handle(handler)));
        var receipt = handler.channel().send("hold");
        Rig.await("the channel is full", () -> !holding.isWritable());
        Rig.callOn(rig.loop(), () -> null);
        assertThat(receipt).isNotDone();
        handler.channel().write("release");
        Rig.await(receipt);
        Rig.await("there is room", holding::isWritable);
    }

    @OnEveryIo
    void aCloseWaitsForHeldOutputThatAnAlarmWrites(Rig rig) throws Exception {
        assertCloseDelivers(rig, new Pacing());
    }

    @OnEveryIo
    void aCloseWaitsForHeldOutputThatTheFlushAfterAnAlarmWrites(Rig rig) throws Exception {
        assertCloseDelivers(rig, new Pacing() {
            private boolean due;

            @Override
            protected void onAlarm(Channel<String> channel) {
                due = true;
            }

            @Override
            protected void onFlush(Channel<String> channel) {
                if (due) {
                    due = false;
                    release(channel);
                }
            }
        });
    }

    @OnEveryIo
    void aNewAlarmReplacesTheOldAndCanRaiseAnEvent(Rig rig) throws Exception {
        var ringing = new PassingStage<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) throws Exception {
                setAlarm(Duration.ofHours(1));
                setAlarm(Duration.ofMillis(1));
                super.onOpen(channel);
            }

            @Override
            protected void onAlarm(Channel<String> channel) throws Exception {
                next().onEvent(this, new Event() {});
            }
        };
        var client =
                rig.connect(rig.serve(p -> p.add(Codecs.lines()).add(ringing).handle(new Recorder<>() {
                    @Override
                    public void onEvent(Channel<String> channel, Event event) {
                        channel.write("ring");
                    }
                })));
        assertThat(Wire.readLine(client)).isEqualTo("ring");
    }

    @OnEveryIo
    void aPassingStageUnderACodecChangesNothing(Rig rig) throws Exception {
        byte[] request = Packets.join(Packets.frames("a"), Packets.frame(Wire.random(100_000, 1)), Packets.frames("b"));
        Initializer server =
                p -> p.add(new PassingStage<>()).add(Codecs.lengthPrefixed()).handle(new Echoer<>());
        assertThat(Packets.exchange(rig, server, request)).isEqualTo(request);
    }

    @OnEveryIo
    void aRawHandlerAboveAPassingStageIsNeverGivenAnEmptyBuffer(Rig rig) throws Exception {
        Initializer server = p -> p.add(new PassingStage<>()).handle((channel, in) -> {
            channel.write(Bytes.of(in.size() + ";"));
            in.clear();
        });
        assertThat(Packets.exchange(rig, server, "abc")).isEqualTo("3;");
    }

    @OnEveryIo
    void outputThatAStageStillHoldsAtAnUpgradeIsSentOrReportedUnsent(Rig rig) throws Exception {
        var second = new Recorder<String, String>();
        Initializer server = p -> p.add(Codecs.lines()).add(new Pacing()).handle((channel, line) -> {
            channel.write(line);
            channel.upgrade(q -> q.add(Codecs.lines()).handle(second));
        });
        String answer = Packets.exchange(rig, server, "a\n");
        assertThat(answer).isEqualTo(second.reason().unsent() ? "" : "a\n");
    }

    @OnEveryIo
    void aStageIsToldOfItsRemovalInPlaceOfTheClose(Rig rig) throws Exception {
        var endings = new CopyOnWriteArrayList<String>();
        var stage = new PassingStage<String, String>() {
            @Override
            protected void onRemove() {
                endings.add("removed");
            }

            @Override
            public void onClose(Channel<String> channel, CloseReason reason) {
                endings.add("closed");
            }
        };
        var second = new Recorder<Buffer, Payload>();
        Initializer server = p -> p.add(Codecs.lines()).add(stage).handle((c, _) -> c.upgrade(q -> q.handle(second)));
        Packets.exchange(rig, server, "a\n");
        second.reason();
        assertThat(Rig.callOn(rig.loop(), () -> List.copyOf(endings))).containsExactly("removed");
    }

    @OnEveryIo
    void aStageIsRefusedForASecondConnectionAndGoesOnServingTheFirst(Rig rig) throws Exception {
        var shared = Codecs.lines();
        var server = rig.serve(p -> p.add(shared).handle(new Echoer<>()));
        var first = rig.connect(server);
        Wire.write(first, "a\n");
        assertThat(Wire.readLine(first)).isEqualTo("a");
        assertThat(Wire.readToEof(rig.connect(server))).isEmpty();
        assertThat(rig.warnings.getFirst().getThrown()).hasMessageContaining("already in a pipeline");
        Wire.write(first, "b\n");
        assertThat(Wire.readLine(first)).isEqualTo("b");
    }

    private static void assertCloseDelivers(Rig rig, Pacing stage) throws Exception {
        var handler = new Recorder<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) {
                channel.write("a");
                channel.write("b");
                channel.close();
            }
        };
        var server = Rig.bind(rig.server()
                .writeTimeout(Duration.ofSeconds(3))
                .pipeline(p -> p.add(Codecs.lines()).add(stage).handle(handler)));
        try (var client = rig.connect(server)) {
            assertThat(Wire.readToEof(client)).isEqualTo("a\nb\n");
        }
        assertThat(handler.reason().isOrderly()).isTrue();
    }
}
