package io.gyre.races;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.codec.Codecs;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.HandlerLimit;
import io.gyre.internal.pipeline.Limits;
import io.gyre.internal.pipeline.StageAccess;
import io.gyre.loop.RacingLoop;
import io.gyre.spi.memory.MemoryBudget;
import java.lang.reflect.Field;
import java.util.function.Function;

/** A real connection on a {@link RacingLoop}, open and with its loop asleep. Each byte is a message. */
public final class RacingConnection {
    private static final Field OWNER = Internals.open(() -> ChannelCore.class.getDeclaredField("owner"));
    private static final long MINUTE_NANOS = 60_000_000_000L;
    private static final Limits LIMITS = new Limits(
            32 << 10,
            64 << 10,
            1 << 20,
            1 << 20,
            1024,
            MINUTE_NANOS,
            MINUTE_NANOS,
            true,
            new HandlerLimit(Integer.MAX_VALUE, false, MemoryBudget.SHARED));

    public final RacingLoop racing = RacingLoop.create();
    final FakeIo io = new FakeIo(racing);

    private final ChannelCore core = new ChannelCore(io, LIMITS, null, racing.loop);
    private Channel<Bytes> channel;

    /** With a handler that ignores its input. */
    public RacingConnection() {
        this(pipeline -> pipeline.handle((_, _) -> {}));
    }

    public RacingConnection(Function<ChannelPipeline<Bytes, Bytes>, ChannelPipeline.Ready<Bytes>> top) {

        racing.raise(() -> core.arrive(pipeline -> {
            racing.own(core, OWNER);
            ChannelPipeline.Ready<Bytes> ready = top.apply(pipeline.add(Codecs.fixedLength(1)));
            channel = StageAccess.STAGES.topOf(ready).channel();
            return ready;
        }));
        racing.runAlone();
    }

    public Channel<Bytes> channel() {
        return channel;
    }

    public boolean write(String message) {
        return channel.write(Bytes.of(message));
    }

    /** What the peer has received, in angle brackets, and then how the connection stands. */
    public String fate() {
        CloseReason reason = core.closed().getNow(null);
        return "<" + io.sent() + "> " + (reason == null ? "open" : reason.unsent() ? "closed with unsent" : "closed");
    }
}
