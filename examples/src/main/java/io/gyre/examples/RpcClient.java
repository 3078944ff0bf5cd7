package io.gyre.examples;

import io.gyre.channel.Bootstrap;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import java.util.List;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "rpc-client", description = "Makes one call to rpc for each text, all at once, and prints the replies.")
final class RpcClient implements Runnable {
    @Option(names = "--port", description = "The server's port.")
    int port = 8007;

    @Option(names = "--host", description = "The server's name or address.")
    String host = "127.0.0.1";

    @Mixin
    TransportOption transport = new TransportOption();

    @Parameters(paramLabel = "TEXT", description = "What to send.")
    List<String> texts = List.of("hello", "world");

    @Override
    public void run() {
        try (var group = transport.group("client", 1);
                var server = new Caller<>(new Bootstrap(group)
                        .pipeline(p -> RpcMessage.stages(p)
                                .add(Calls.byId(RpcMessage::id, RpcMessage::id))
                                .handle((_, late) -> System.err.println("No call waits for " + late)))
                        .connect(host, port)
                        .join())) {
            var replies = IntStream.range(0, texts.size())
                    .mapToObj(id -> server.call(new RpcMessage(id, texts.get(id))))
                    .toList();
            replies.forEach(reply -> System.out.println(reply.join().text()));
        }
    }
}
