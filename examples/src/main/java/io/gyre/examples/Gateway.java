package io.gyre.examples;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.ServerBootstrap;
import io.gyre.client.PoolLimits;
import io.gyre.http.HttpClient;
import io.gyre.http.ReverseProxy;
import io.gyre.loop.EventLoopGroup;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "gateway", description = "Forwards HTTP and WebSocket requests to other servers.")
final class Gateway extends ServerExample {
    @Option(
            names = "--to",
            required = true,
            paramLabel = "URL",
            description = "An upstream server; repeat it for several.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    List<String> upstreams = new ArrayList<>();

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        var client = HttpClient.builder(new Bootstrap(workers))
                .pool(PoolLimits.DEFAULT.maxChannels(1024))
                .build();
        bootstrap.pipeline(ReverseProxy.to(client, upstreams).server().build());
    }
}
