package io.gyre.examples;

import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import picocli.CommandLine.Command;

@Command(name = "echo", description = "Sends back the bytes that it receives.")
final class Echo extends ServerExample {
    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        bootstrap.pipeline(p -> p.handle((channel, bytes) -> channel.write(bytes)));
    }
}
