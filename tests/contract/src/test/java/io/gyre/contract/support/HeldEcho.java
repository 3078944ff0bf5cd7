package io.gyre.contract.support;

import io.gyre.channel.Channel;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** An echo handler for use off the loop. It obeys the lines "hold", "pause", "close" and "throw". */
public class HeldEcho extends Recorder<String, String> {
    public final CompletableFuture<Void> holding = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @Override
    public void onRead(Channel<String> channel, String line) throws Exception {
        super.onRead(channel, line);
        switch (line) {
            case "hold" -> hold();
            case "pause" -> channel.pauseReading();
            case "close" -> channel.close();
            case "throw" -> throw new IOException("told to throw");
            default -> {}
        }
        channel.write(line);
    }

    /** Blocks the caller until {@link #release}. */
    public void hold() throws Exception {
        holding.complete(null);
        Rig.await(released);
    }

    public void release() {
        released.complete(null);
    }
}
