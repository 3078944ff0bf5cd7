package io.gyre.testkit;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.BlockingChannel;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import java.util.function.Consumer;

/** One of a {@link Side}'s handlers: it answers, pauses, upgrades and admits at random, and checks how it is called. */
final class Voice implements ChannelHandler<String, String> {
    private final Side side;
    private final RandomScenario scenario;
    private final boolean frames;
    private final boolean admits;

    private boolean opened;
    private boolean replaced;
    private boolean inCallback;

    /** Whether its own answers have filled the output, so that it must not be given more to answer. */
    private boolean heldBack;

    private Voice(Side side, boolean frames, boolean admits) {
        this.side = side;
        scenario = side.scenario;
        this.frames = frames;
        this.admits = admits;
    }

    static Ready<String> install(Side side, ChannelPipeline<Buffer, Payload> pipeline, boolean frames, boolean admits) {
        side.connection = pipeline.connection();
        side.hasHandler = true;
        var voice = new Voice(side, frames, admits);
        var top = side.isServer ? Framing.stock(pipeline, frames) : pipeline.add(new Framing());
        Offload offload = side.scenario.offload();
        return switch (side.style) {
            case ON_LOOP -> top.handle(voice);
            case OFFLOADED -> top.offload(admits ? offload.noReadAhead() : offload, voice);
            case ONE_AT_A_TIME -> top.offload(offload.noReadAhead(), voice);
            case BLOCKING -> top.blocking(admits ? offload.noReadAhead() : offload, voice::converse);
        };
    }

    private void converse(BlockingChannel<String, String> blocking) throws Exception {
        onOpen(blocking.channel());
        try {
            String message;
            while (!replaced && (message = blocking.receive()) != null) {
                onRead(blocking.channel(), message);
            }
        } catch (BadInputException cut) {
            side.check(cut.reason().kind() == Kind.TRUNCATED, "it saw bad input: " + cut);
        }
    }

    @Override
    public void onOpen(Channel<String> channel) {
        side.check(!opened, "onOpen came twice");
        opened = true;
        callback("opens", () -> {
            side.channel = channel;
            side.paused = false;
            if (side.isServer && !frames && !admits && scenario.percent(50)) {
                scenario.join(side);
            }
            if (scenario.percent(30)) {
                side.write("");
            }
            side.produce();
        });
    }

    @Override
    public void onRead(Channel<String> channel, String message) {
        callback("is given a message", () -> {
            side.check(!side.paused, "a message came during a pause");
            side.received(message);
            if (admits) {
                replaceNowOrLater("admits", Channel::admit);
            } else if (side.isServer && message.startsWith(Framing.SWITCH)) {
                replaceNowOrLater("upgrades", this::upgrade);
            } else {
                answer(channel);
            }
        });
    }

    private void answer(Channel<String> channel) {
        if (side.style != Side.Style.ON_LOOP && scenario.percent(20)) {
            scenario.dawdle();
        }
        if (side.isServer) {
            boolean wasWritable = channel.isWritable();
            boolean accepted = side.write("");
            side.check(!accepted || !heldBack, "it was read although its answers had filled the output");
            heldBack = accepted && wasWritable && !channel.isWritable() && side.style == Side.Style.ON_LOOP;
        }
        if (scenario.percent(10)) {
            scenario.act(side);
        }
        if (scenario.rough && scenario.percent(1)) {
            throw new IllegalStateException(Findings.PLANTED);
        }
    }

    private void upgrade(Channel<String> channel) {
        side.write(Framing.SWITCH);
        channel.upgrade(pipeline -> install(side, pipeline, !frames, false));
    }

    private void replaceNowOrLater(String what, Consumer<Channel<String>> how) {
        Runnable replace = () -> {
            side.call(what, how);
            replaced = true;
            side.channel = null;
        };
        if (side.style != Side.Style.ON_LOOP || scenario.percent(60)) {
            replace.run();
        } else {
            side.pause(true);
            scenario.later(side, replace);
        }
    }

    @Override
    public void onWritable(Channel<String> channel) {
        heldBack = false;
        callback("is writable", side::produce);
    }

    @Override
    public void onEof(Channel<String> channel) {
        callback("sees EOF", () -> {
            side.check(!side.paused || !channel.isOpen(), "EOF came during a pause");
            side.sawEof = true;
            if (scenario.percent(70)) {
                side.write("");
                side.call("closes", Channel::close);
            } else {
                side.shutdownOutput();
            }
        });
    }

    @Override
    public void onDrain(Channel<String> channel) {
        callback("is drained", () -> {
            if (scenario.percent(80)) {
                side.write("");
                side.call("closes", Channel::close);
            }
        });
    }

    @Override
    public void onClose(Channel<String> channel, CloseReason reason) {
        side.findings.note(side, "is closed: " + reason);
        side.check(side.reason == null, "onClose came twice");
        side.check(!inCallback, "onClose came inside another callback");
        side.checkNotInCall();
        side.reason = reason;
    }

    private void callback(String what, Runnable body) {
        side.findings.note(side, what);
        side.check(opened && side.reason == null && !replaced, "a callback came before onOpen, or after the last");
        side.check(!inCallback, "callbacks overlapped");
        side.check(side.connection.loop().inEventLoop() == (side.style == Side.Style.ON_LOOP), "the thread is wrong");
        side.checkNotInCall();
        inCallback = true;
        try {
            body.run();
        } finally {
            inCallback = false;
        }
    }
}
