package io.gyre.examples;

import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import picocli.CommandLine.Command;

@Command(name = "frames", description = "Sends back messages of up to 1 MiB that come after a 4-byte length.")
final class Frames extends ServerExample {
    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        bootstrap.pipeline(p -> p.add(Codecs.lengthPrefixed()).handle((channel, frame) -> channel.write(frame)));
    }
}
