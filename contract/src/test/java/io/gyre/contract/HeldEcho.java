package io.gyre.contract;

import io.gyre.channel.Channel;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** An echo handler for use off the loop. It obeys the lines "hold", "pause", "close" and "throw". */
class HeldEcho extends Recorder<String, String> {
    final CompletableFuture<Void> holding = new CompletableFuture<>();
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
    void hold() throws Exception {
        holding.complete(null);
        Rig.await(released);
    }

    void release() {
        released.complete(null);
    }
}
