package io.gyre.benchmarks.contenders;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BlockingChannel;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.codec.Codecs;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpConnection;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gyre as a client, on one loop. */
final class GyreClients {
    private final EventLoopGroup group = new EventLoopGroup(1);
    private final Bootstrap bootstrap = new Bootstrap(group);
    private final HttpClient http;
    private final Calling calling;
    private final int port;
    private final Tally answers;
    private final Bytes frame;

    GyreClients(Calling calling, int port, Tally answers) {
        this.calling = calling;
        this.port = port;
        http = calling.service() == Service.H2
                ? HttpClient.builder(bootstrap).only(HttpVersion.HTTP_2).build()
                : HttpClient.of(group);
        this.answers = answers;
        frame = Bytes.copyOf(new byte[calling.bytes()]);
    }

    void start() throws IOException, InterruptedException {
        String url = "http://" + Setup.HOST + ":" + port + "/plaintext";
        for (int i = 0; i < calling.connections(); i++) {
            switch (calling.style()) {
                case HANDLER ->
                    bootstrap
                            .pipeline(p -> p.add(Codecs.lengthPrefixed()).handle(new Batches()))
                            .connect(Setup.HOST, port)
                            .join();
                case GRPC, GRPC_BLOCKING -> throw new IllegalArgumentException("gRPC has callers of its own");
                case FUTURES -> callWithFutures();
                case BLOCKING -> {
                    var channel = bootstrap
                            .blocking(p -> p.add(Codecs.lengthPrefixed()))
                            .connect(Setup.HOST, port);
                    Thread.startVirtualThread(() -> block(channel));
                }
                case HTTP, H2 -> {
                    HttpConnection connection = http.connect(url).join();
                    repeatHttp(() -> connection.send(Request.get("/plaintext")));
                }
                case HTTP_POOL, H2_POOL -> repeatHttp(() -> http.send(Request.get(url)));
            }
        }
    }

    private void callWithFutures() {
        var caller = new Caller<>(bootstrap
                .pipeline(p -> p.add(Codecs.lengthPrefixed())
                        .add(Calls.<Bytes, Bytes>inOrder())
                        .handle((_, stray) -> Tally.fail(stray)))
                .connect(Setup.HOST, port)
                .join());
        group.next().execute(() -> calling.repeat(() -> caller.call(frame), this::isRight, answers));
    }

    private void repeatHttp(Supplier<CompletableFuture<Response>> call) {
        Predicate<Response> isHello =
                response -> response.status() == 200 && response.body().size() == Service.HELLO.length();
        group.next().execute(() -> calling.repeat(call, isHello, answers));
    }

    private void block(BlockingChannel<Bytes, Bytes> channel) {
        try {
            while (true) {
                for (int i = 0; i < calling.depth(); i++) {
                    channel.send(frame);
                }
                for (int i = 0; i < calling.depth(); i++) {
                    Tally.check(isRight(channel.receive()));
                }
                answers.add(calling.depth());
            }
        } catch (IOException | InterruptedException e) {
            Tally.fail(e);
        }
    }

    private boolean isRight(@Nullable Bytes answer) {
        return answer != null && answer.size() == frame.size();
    }

    private final class Batches implements ChannelHandler<Bytes, Bytes> {
        private int missing;

        @Override
        public void onOpen(Channel<Bytes> channel) {
            missing = calling.depth();
            for (int i = 0; i < missing; i++) {
                channel.write(frame);
            }
        }

        @Override
        public void onRead(Channel<Bytes> channel, Bytes answer) {
            Tally.check(isRight(answer));
            if (--missing == 0) {
                answers.add(calling.depth());
                onOpen(channel);
            }
        }
    }
}
