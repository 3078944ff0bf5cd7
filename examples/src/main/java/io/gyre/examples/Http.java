package io.gyre.examples;

import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import picocli.CommandLine.Command;

@Command(
        name = "http",
        description =
                "Serves /plaintext, /bytes/N, / (sends the body back), /ws (WebSocket echo), /chat (a page) and /metrics.")
final class Http extends ServerExample {
    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        bootstrap.pipeline(Site.server(workers));
    }
}
