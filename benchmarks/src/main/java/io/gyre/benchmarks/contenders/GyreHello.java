package io.gyre.benchmarks.contenders;

import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;

/** The least program that answers a line, for timing the start. */
public final class GyreHello {
    private GyreHello() {}

    /** Takes the port. */
    public static void main(String[] args) {
        new ServerBootstrap(new EventLoopGroup(1))
                .pipeline(p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write(line)))
                .bind(Setup.HOST, Integer.parseInt(args[0]))
                .join();
    }
}
