package io.gyre.contract.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.PassingStage;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Callbacks run on the channel's loop, one at a time, and never from inside a call to a channel. */
class OneThreadPerChannelTest {
    private static final Bytes LARGE = Bytes.copyOf(new byte[600_000]);

    private final List<String> violations = new CopyOnWriteArrayList<>();

    /** What the loop is in the middle of, or null. */
    private String busy;

    private enum Caller {
        CALLBACK,
        TASK,
        OTHER_THREAD
    }

    private class Watcher extends Recorder<Bytes, Bytes> {
        @Override
        public void onOpen(Channel<Bytes> channel) throws Exception {
            check("onOpen", channel);
            super.onOpen(channel);
        }

        @Override
        public void onRead(Channel<Bytes> channel, Bytes message) throws Exception {
            check("onRead", channel);
        }

        @Override
        public void onWritable(Channel<Bytes> channel) {
            check("onWritable", channel);
        }

        @Override
        public void onEof(Channel<Bytes> channel) {
            check("onEof", channel);
            channel.close();
        }

        @Override
        public void onError(Channel<Bytes> channel, Exception cause) {
            check("onError", channel);
        }

        @Override
        public void onClose(Channel<Bytes> channel, CloseReason reason) {
            check("onClose", channel);
        }
    }

    @OnEveryIo
    void writingRunsNothing(Rig rig) throws Exception {
        assertRunsNothing(rig, channel -> {
            channel.write(LARGE);
            channel.drained();
            channel.resumeReading();
        });
    }

    @OnEveryIo
    void resumingRunsNothing(Rig rig) throws Exception {
        assertRunsNothing(rig, Channel::resumeReading);
    }

    @OnEveryIo
    void aFailedEncoderRunsNothing(Rig rig) throws Exception {
        assertRunsNothing(rig, channel -> channel.write(Bytes.of(";")));
    }

    @OnEveryIo
    void upgradingRunsNothing(Rig rig) throws Exception {
        assertRunsNothing(rig, channel -> channel.upgrade(p -> watch(p, new Watcher())));
    }

    @OnEveryIo
    void endingRunsNothing(Rig rig) throws Exception {
        assertRunsNothing(rig, Channel::close);
        assertRunsNothing(rig, Channel::abort);
        assertRunsNothing(rig, channel -> {
            channel.shutdownOutput();
            channel.resumeReading();
        });
    }

    @OnEveryIo
    void aStageCannotCallTheHandlerFromInsideAWrite(Rig rig) throws Exception {
        var handler = new Recorder<String, String>();
        var reflecting = new PassingStage<String, String>() {
            @Override
            protected void onWrite(Channel<String> channel, String message) throws Exception {
                next().onRead(this, message);
            }
        };
        rig.connect(rig.serve(p -> p.add(Codecs.lines()).add(reflecting).handle(handler)));
        var receipt = handler.channel().send("a");
        assertThatThrownBy(() -> Rig.await(receipt)).hasCauseInstanceOf(IllegalStateException.class);
        assertThat(handler.messages).isEmpty();
    }

    /** Makes the call from each kind of place, while a message, an EOF, a receipt and the close future are waiting. */
    private void assertRunsNothing(Rig rig, Consumer<Channel<Bytes>> call) throws Exception {
        for (Caller caller : Caller.values()) {
            var receipt = new CompletableFuture<Void>();
            var paused = new CompletableFuture<Void>();
            var handler = new Watcher() {
                @Override
                public void onRead(Channel<Bytes> channel, Bytes message) throws Exception {
                    super.onRead(channel, message);
                    if (message.equals(Bytes.of("first"))) {
                        channel.connection().closed().thenRun(() -> check("closed()", channel));
                        channel.pauseReading();
                        switch (caller) {
                            case CALLBACK -> callBusily(channel, call, receipt);
                            case TASK -> rig.loop().execute(() -> callBusily(channel, call, receipt));
                            case OTHER_THREAD -> sendWatched(channel, receipt);
                        }
                        paused.complete(null);
                    }
                }
            };
            var client = rig.connect(rig.serve(p -> watch(p, handler)));
            Wire.write(client, "first;second;");
            Rig.await(paused);
            if (caller == Caller.OTHER_THREAD) {
                call.accept(handler.channel());
            }
            // After an abort, the client sees a reset.
            var _ = catchThrowable(() -> Packets.exchange(client, new byte[0]));
            Rig.await(handler.channel().connection().closed());
            Rig.await(receipt);
            assertThat(violations).as("called from %s", caller).isEmpty();
        }
    }

    private void callBusily(Channel<Bytes> channel, Consumer<Channel<Bytes>> call, CompletableFuture<Void> receipt) {
        sendWatched(channel, receipt);
        busy = "a call to the channel";
        call.accept(channel);
        busy = null;
    }

    private void sendWatched(Channel<Bytes> channel, CompletableFuture<Void> seen) {
        channel.send(Bytes.of("pending")).whenComplete((_, _) -> {
            check("a receipt", channel);
            seen.complete(null);
        });
    }

    private void check(String callback, Channel<?> channel) {
        if (!channel.connection().loop().inEventLoop()) {
            violations.add(callback + " ran on " + Thread.currentThread());
        } else if (busy != null) {
            violations.add(callback + " ran inside " + busy);
        }
    }

    private static ChannelPipeline.Ready<Bytes> watch(ChannelPipeline<Buffer, Payload> pipeline, Watcher watcher) {
        return pipeline.add(Codecs.delimited(Bytes.of(";"))).handle(watcher);
    }
}
