package io.gyre.benchmarks.load;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.HdrHistogram.Histogram;

/** Requests at a fixed rate, each timed from when it was due, so that a stall counts for all that it delays. */
public final class Probe extends Load {
    private static final long MIN_TICK_NANOS = 10_000;

    private final Script script;
    private final long intervalNanos;
    private final List<Channel<Payload>> channels = new ArrayList<>();
    private final Histogram latencies = new Histogram(3);
    private final CompletableFuture<Histogram> result = new CompletableFuture<>();
    private long beganNanos;
    private long total;
    private long sent;

    /** Connects. */
    public Probe(Target target, int connections, Script script, double perSecond) {
        super(target);
        this.script = script;
        intervalNanos = (long) (1e9 / perSecond);
        connectAll(connections, _ -> script, _ -> new Conversation(this, script) {
            // The number of the request whose reply is next.
            private long number;

            @Override
            void onReady(Channel<Payload> channel) {
                number = channels.size();
                channels.add(channel);
            }

            @Override
            void onReply(Channel<Payload> channel) {
                latencies.recordValue(System.nanoTime() - beganNanos - number * intervalNanos);
                number += connections;
                if (++answers == total) {
                    result.complete(latencies);
                }
            }
        });
    }

    /** Sends for the given time, and returns the latencies in nanoseconds once every reply has come. Call it once. */
    public Histogram run(Duration time) {
        Timer pacer = onLoop(() -> {
            total = time.toNanos() / intervalNanos;
            beganNanos = System.nanoTime();
            return target.loop()
                    .next()
                    .scheduleAtFixedRate(this::sendDue, 0, Math.max(intervalNanos, MIN_TICK_NANOS), NANOSECONDS);
        });
        try {
            return awaitReplies(result);
        } finally {
            pacer.cancel();
        }
    }

    private void sendDue() {
        for (long due = Math.min(total, (System.nanoTime() - beganNanos) / intervalNanos + 1); sent < due; sent++) {
            channels.get((int) (sent % channels.size())).write(script.request());
        }
    }
}
