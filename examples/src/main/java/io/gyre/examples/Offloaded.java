package io.gyre.examples;

import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "offload", description = "Like frames, but the handler runs on virtual threads and may block.")
final class Offloaded extends ServerExample {
    @Option(names = "--sleep-ms", description = "How long the handler blocks for each message.")
    int sleepMillis;

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        bootstrap.pipeline(p -> p.add(Codecs.lengthPrefixed()).offload((channel, frame) -> {
            if (sleepMillis > 0) {
                Thread.sleep(sleepMillis);
            }
            channel.write(frame);
        }));
    }
}
