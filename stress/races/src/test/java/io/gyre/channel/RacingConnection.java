package io.gyre.channel;

import io.gyre.buffer.Bytes;
import io.gyre.codec.Codecs;
import io.gyre.loop.FakeSocket;
import io.gyre.loop.RacingLoop;
import io.gyre.races.Internals;
import java.lang.reflect.Field;
import java.util.function.Function;

/** A real connection on a {@link RacingLoop}, open and with its loop asleep. Each byte is a message. */
public final class RacingConnection {
    private static final Field OWNER = Internals.open(() -> Link.class.getDeclaredField("owner"));
    private static final long MINUTE_NANOS = 60_000_000_000L;
    private static final Limits LIMITS =
            new Limits(32 << 10, 64 << 10, 1 << 20, 1 << 20, 1024, MINUTE_NANOS, MINUTE_NANOS);

    public final RacingLoop racing = RacingLoop.create();
    public final FakeSocket socket = new FakeSocket(racing);

    private final Link link = new Link(socket, LIMITS, null, racing.loop);
    private Channel<Bytes> channel;

    /** With a handler that ignores its input. */
    public RacingConnection() {
        this(pipeline -> pipeline.handle((_, _) -> {}));
    }

    public RacingConnection(Function<ChannelPipeline<Bytes, Bytes>, ChannelPipeline.Ready<Bytes>> top) {
        racing.own(link, OWNER);
        racing.raise(() -> link.arrive(pipeline -> {
            ChannelPipeline.Ready<Bytes> ready = top.apply(pipeline.add(Codecs.fixedLength(1)));
            channel = ready.top;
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
        CloseReason reason = link.closed().getNow(null);
        return "<" + socket.sent() + "> "
                + (reason == null ? "open" : reason.unsent() ? "closed with unsent" : "closed");
    }
}
