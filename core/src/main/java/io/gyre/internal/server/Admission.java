package io.gyre.internal.server;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.internal.pipeline.Alarm;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.ChannelOwner;
import io.gyre.loop.EventLoop;
import io.gyre.spi.stream.ChannelIo;
import java.time.Duration;

/** One connection's time on a boss loop, until it is handed to a worker. It belongs to the boss loop. */
final class Admission implements ChannelOwner {
    private final ServerCore server;
    private final ChannelCore channel;
    private final Alarm deadline;

    Admission(ServerCore server, ChannelIo io, EventLoop boss) {
        this.server = server;
        channel = new ChannelCore(io, server.plan().limits(), this, boss);
        long timeoutNanos = server.plan().admissionTimeoutNanos();
        deadline = new Alarm(
                channel,
                () -> channel.abort(CloseReason.of(
                        Kind.TIMED_OUT,
                        "not admitted within admissionTimeout (" + Duration.ofNanos(timeoutNanos) + ")")));
    }

    ChannelCore channel() {
        return channel;
    }

    void begin(Initializer pipeline) {
        deadline.set(server.plan().admissionTimeoutNanos(), true);
        channel.arrive(stages -> {
            server.plan().pipeline().beforeAdmission(channel);
            return pipeline.initialize(stages);
        });
    }

    /** The departing stages hear that they are gone in a task, which must run before the channel leaves. */
    @Override
    public void onAdmitted() {
        deadline.cancel();
        channel.reactor().submit(() -> {
            try {
                if (channel.isDelivering()) {
                    channel.handOver(server.place(channel), server.plan().pipeline());
                }
            } catch (Throwable thrown) {
                channel.failNow(thrown);
            }
        });
    }

    @Override
    public boolean isAdmission() {
        return true;
    }

    @Override
    public ChannelOwner server() {
        return server;
    }

    @Override
    public boolean isStopping() {
        return server.isStopping();
    }

    @Override
    public boolean isOutOfTime() {
        return server.isOutOfTime();
    }

    @Override
    public void onClosed() {
        deadline.cancel();
        server.onClosed();
    }

    @Override
    public void onReleased() {
        server.onReleased();
    }
}
