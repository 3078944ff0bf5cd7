package io.gyre.contract.support;

import io.gyre.channel.Initializer;
import io.gyre.channel.ServerBootstrap;
import io.gyre.channel.Settings;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.nio.NioProvider;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.HandlerLimit;
import io.gyre.internal.pipeline.Limits;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;
import java.nio.channels.Selector;
import java.time.Duration;

/** All that the tests know of Gyre's internal packages. */
public final class Internals {
    private Internals() {}

    public static Thread thread(EventLoop loop) {
        return reactor(loop).thread;
    }

    public static long turns(EventLoop loop) {
        return reactor(loop).turns();
    }

    /** What the loop's budget has been charged. */
    public static long chargedBytes(EventLoop loop) {
        return reactor(loop).budget.totalBytes();
    }

    /** Only the loop may ask. */
    public static long pooledBytes(EventLoop loop) {
        return reactor(loop).pool.bytesInUse();
    }

    /** The arrays that the loop keeps for reuse. Only the loop may ask. */
    public static long freePooledBytes(EventLoop loop) {
        return reactor(loop).pool.bytesFree();
    }

    /** For the few tests of the loop's own parts. */
    public static Reactor reactor(EventLoop loop) {
        return Reactor.of(loop);
    }

    public static EventLoopGroup.Builder withTransport(EventLoopGroup.Builder builder, TransportProvider provider) {
        return LoopAccess.LOOPS.withTransport(builder, provider);
    }

    /** Where the NIO transport gets its selectors. */
    public interface Selectors {
        Selector open() throws IOException;
    }

    public static TransportProvider nio(int rebuildThreshold, Selectors selectors) {
        return new NioProvider(rebuildThreshold, selectors::open);
    }

    /** Makes the bootstrap's pipeline and limits those of an inner channel, over {@link NestedIo}. */
    static ServerBootstrap nest(ServerBootstrap bootstrap, EventLoop worker) throws ReflectiveOperationException {
        var pipeline = (Initializer) field(bootstrap, "pipeline");
        var limitsOf = Settings.class.getDeclaredMethod("limits", boolean.class, HandlerLimit.class);
        limitsOf.setAccessible(true);
        var handlers = new HandlerLimit(
                (int) field(bootstrap, "maxRunningHandlers"),
                (boolean) field(bootstrap, "rejectWhenBusy"),
                reactor(worker).budget);
        var limits = (Limits) limitsOf.invoke(bootstrap, true, handlers);
        return bootstrap
                .writeTimeout(Duration.ofHours(1))
                .maxQueuedOutputBytes(Long.MAX_VALUE)
                .maxUnreadInputBytes(Long.MAX_VALUE)
                .waterMarks(32 << 10, 64 << 10)
                .pipeline(p -> p.handle(new NestedIo(io -> {
                    var inner = new ChannelCore(io, limits, null, io.loop());
                    io.onDrainRun(inner::drain);
                    inner.arrive(pipeline);
                })));
    }

    private static Object field(Object object, String name) throws ReflectiveOperationException {
        var field = object.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(object);
    }
}
