package io.gyre.examples;

import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import java.util.Locale;
import picocli.CommandLine.Command;

@Command(name = "rpc", description = "Answers each call with its text in upper case. rpc-client calls it.")
final class Rpc extends ServerExample {
    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        bootstrap.pipeline(p -> RpcMessage.stages(p).blocking(channel -> {
            for (RpcMessage call = channel.receive(); call != null; call = channel.receive()) {
                channel.send(new RpcMessage(call.id(), call.text().toUpperCase(Locale.ROOT)));
            }
        }));
    }
}
