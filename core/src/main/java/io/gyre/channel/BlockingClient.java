package io.gyre.channel;

import io.gyre.internal.offload.BlockingStage;
import io.gyre.spi.loop.LoopThread;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Makes connections for blocking code. It is immutable, and any thread but a loop's may call it. */
public final class BlockingClient<I, O> {
    private final Client<O> client;

    BlockingClient(Client<O> client) {
        this.client = client;
    }

    /** As {@link Client#connect(String, int)}, and waits for it. */
    public BlockingChannel<I, O> connect(String host, int port) throws IOException, InterruptedException {
        return connect(InetSocketAddress.createUnresolved(host, port));
    }

    /** As {@link Client#connect(SocketAddress)}, and waits for it. An interrupt gives up the attempt. */
    @SuppressWarnings("unchecked") // the pipeline ends with that stage
    public BlockingChannel<I, O> connect(SocketAddress address) throws IOException, InterruptedException {
        LoopThread.refuseToWait("connect");
        CompletableFuture<Channel<O>> connecting = client.connect(address);
        try {
            return ((BlockingStage<I, O>) connecting.get()).view();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } catch (InterruptedException e) {
            connecting.cancel(false);
            connecting.thenAccept(Channel::abort);
            throw e;
        }
    }
}
