package io.gyre.contract.support;

import static io.gyre.contract.support.Bulk.MIB;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoop;
import java.net.Socket;
import java.util.concurrent.Executors;

/** An accepted channel, its handler, and the plain socket at its other end. */
public record Accepted<I, O>(Channel<O> channel, Probe<I, O> handler, Socket peer) {
    public static Accepted<Buffer, Payload> raw(Rig rig, ServerBootstrap bootstrap) throws Exception {
        return raw(rig, bootstrap, new Probe<>((_, in) -> in.clear()));
    }

    public static Accepted<Buffer, Payload> raw(Rig rig, ServerBootstrap bootstrap, Probe<Buffer, Payload> handler)
            throws Exception {
        return open(rig, bootstrap.pipeline(p -> p.handle(handler)), handler);
    }

    public static Accepted<String, String> lines(Rig rig) throws Exception {
        return lines(rig, new Probe<>());
    }

    public static Accepted<String, String> lines(Rig rig, Probe<String, String> handler) throws Exception {
        return lines(rig, rig.server(), handler);
    }

    public static Accepted<String, String> lines(Rig rig, ServerBootstrap bootstrap, Probe<String, String> handler)
            throws Exception {
        return open(rig, bootstrap.pipeline(p -> p.add(Codecs.lines(16 * MIB)).handle(handler)), handler);
    }

    public static <I, O> Accepted<I, O> open(Rig rig, ServerBootstrap bootstrap, Probe<I, O> handler) throws Exception {
        Socket peer = rig.connect(Rig.bind(bootstrap));
        return new Accepted<>(handler.channel(), handler, peer);
    }

    public EventLoop loop() {
        return channel.connection().loop();
    }

    /** Runs an action as one task of the channel's loop, and waits for it. */
    public void onLoop(Runnable action) throws Exception {
        Rig.callOn(loop(), () -> {
            action.run();
            return null;
        });
    }

    /** Runs an action on this thread while the channel's loop is stuck in a task. */
    public void whileLoopIsBusy(Runnable action) throws Exception {
        HeldLoop.during(loop(), Executors.callable(action));
    }
}
