package io.gyre.benchmarks.load;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToIntFunction;
import org.HdrHistogram.Histogram;

/** Requests at a fixed rate, each timed from when it was due, so that a stall counts for all that it delays. */
public final class Probe extends Load {
    private static final long MIN_TICK_NANOS = 10_000;

    private final long intervalNanos;
    /** Each sends a request on one connection. */
    private final List<Runnable> senders = new ArrayList<>();

    private final Histogram latencies = new Histogram(3);
    private final CompletableFuture<Histogram> result = new CompletableFuture<>();
    private long beganNanos;
    private long total;
    private long sent;

    /** Connects. */
    public Probe(Target target, int connections, Script script, double perSecond) {
        super(target);

        intervalNanos = (long) (1e9 / perSecond);
        var ready = new CompletableFuture<Boolean>();
        ToIntFunction<Runnable> enrol = sender -> {
            senders.add(sender);
            var _ = senders.size() == connections && ready.complete(true);
            return senders.size() - 1;
        };
        connectAll(
                connections,
                _ -> script,
                _ -> script.service().isGrpc() ? multiplexed(script, enrol) : inOrder(script, enrol));
        awaitReplies(ready);
    }

    private Conversation inOrder(Script script, ToIntFunction<Runnable> enrol) {
        return new Conversation(this, script) {
            private int place;
            private int replies;

            @Override
            void onReady(Channel<Payload> channel) {
                place = enrol.applyAsInt(() -> channel.write(script.request()));
            }

            @Override
            void onReply(Channel<Payload> channel) {
                note(place, replies++);
            }
        };
    }

    private StreamConversation multiplexed(Script script, ToIntFunction<Runnable> enrol) {
        return new StreamConversation(this, script) {
            private int place;

            @Override
            void onReady() {
                place = enrol.applyAsInt(() -> {
                    ask();
                    flush();
                });
            }

            @Override
            void onReply(int number) {
                note(place, number);
            }
        };
    }

    /** A connection's request with that number has been answered. */
    private void note(int connection, long number) {
        latencies.recordValue(System.nanoTime() - beganNanos - (number * senders.size() + connection) * intervalNanos);
        if (++answers == total) {
            result.complete(latencies);
        }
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
            senders.get((int) (sent % senders.size())).run();
        }
    }
}
