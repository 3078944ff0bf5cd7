package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Stage;
import io.gyre.internal.pipeline.Layer;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.Checks;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Pairs requests of type {@code Q} with replies of type {@code R}, for drivers and RPC clients; a {@link Caller} makes
 * the calls. A message that answers no call goes on to the handler. When the channel ends, all calls in flight fail; a
 * graceful shutdown waits for them. Set it up inside the initializer, before it is added.
 */
public final class Calls<Q, R> extends Stage<R, Q, R, Call<Q, R>> {
    /** Null if replies come in order. */
    private final @Nullable Function<? super Q, ?> requestId;

    private final Function<? super R, ? extends @Nullable Object> replyId;

    // The calls in flight are in one of these.
    private final ArrayDeque<Call<Q, R>> inOrder = new ArrayDeque<>(0);
    private final Map<Object, Call<Q, R>> byId = new LinkedHashMap<>();

    private Duration timeout = Duration.ofSeconds(30);
    private int maxInFlight = 16_384;

    /** In order, the calls that have timed out but keep their place. */
    private int abandoned;

    private @Nullable CloseReason ended;
    private boolean draining;
    private boolean drained;
    private @Nullable Heartbeat<Q> heartbeat;

    private @Nullable Batch batch;
    private @Nullable Timer watch;

    /** When the calls of one turn time out. */
    static final class Batch {
        private long dueNanos;
    }

    private record Heartbeat<Q>(Supplier<? extends Q> pings, Duration interval, Duration timeout) {}

    private Calls(@Nullable Function<? super Q, ?> requestId, Function<? super R, ? extends @Nullable Object> replyId) {
        this.requestId = requestId;
        this.replyId = replyId;
    }

    /**
     * For a peer that answers every request, in order. A call that times out keeps its place, so that its late reply is
     * dropped and not given to the next call.
     */
    public static <Q, R> Calls<Q, R> inOrder() {
        return inOrder(_ -> true);
    }

    /** As {@link #inOrder()}, for a peer that also sends messages that are not replies. */
    public static <Q, R> Calls<Q, R> inOrder(Predicate<? super R> isReply) {
        Objects.requireNonNull(isReply, "isReply");
        return new Calls<>(null, message -> isReply.test(message) ? message : null);
    }

    /**
     * For a peer that answers in any order, with the request's id; ids are compared with {@code equals}. A message with
     * a null or unknown id, such as a reply that comes after its timeout, goes to the handler.
     */
    public static <Q, R> Calls<Q, R> byId(
            Function<? super Q, ?> requestId, Function<? super R, ? extends @Nullable Object> replyId) {
        return new Calls<>(Objects.requireNonNull(requestId, "requestId"), Objects.requireNonNull(replyId, "replyId"));
    }

    /** How long a call waits for its reply, unless it says otherwise. By default 30 seconds. */
    public Calls<Q, R> timeout(Duration timeout) {
        Checks.positiveNanos("timeout", timeout);
        this.timeout = timeout;
        return this;
    }

    /** A call beyond this many unanswered ones fails at once, without being sent. By default 16,384. */
    public Calls<Q, R> maxInFlight(int calls) {
        maxInFlight = Checks.positive("maxInFlight", calls);
        return this;
    }

    /**
     * Makes a call with a new ping for each {@code interval} in which either side is silent, and aborts the channel at the
     * first one by which the peer has been silent for {@code timeout}. As a call, a ping has its place among the others, so
     * its reply cannot be taken for theirs.
     */
    public Calls<Q, R> heartbeat(Supplier<? extends Q> pings, Duration interval, Duration timeout) {
        Checks.positiveNanos("interval", interval);
        Idle.checkHeartbeat(interval, timeout);
        heartbeat = new Heartbeat<>(Objects.requireNonNull(pings, "pings"), interval, timeout);
        return this;
    }

    @Override
    public void onOpen(Channel<Q> channel) throws Exception {
        if (heartbeat != null) {
            setAlarm(heartbeat.interval);
        }
        super.onOpen(channel);
    }

    @Override
    protected void onWrite(Channel<Q> channel, Call<Q, R> call) throws ChannelClosedException {
        if (ended != null) {
            throw new ChannelClosedException(ended);
        }
        if (inFlight() >= maxInFlight) {
            throw new RejectedExecutionException("maxInFlight (" + maxInFlight + ") calls are waiting for replies");
        }
        Object key = requestId == null ? null : Objects.requireNonNull(requestId.apply(call.request), "a request's id");
        if (key != null && byId.containsKey(key)) {
            throw new IllegalArgumentException("a call with the id " + key + " is already in flight");
        }
        channel.write(call.request);
        if (key == null) {
            inOrder.add(call);
        } else {
            byId.put(key, call);
        }
        Duration own = call.timeout;
        if (own != null) {
            call.timer = afterDeadline(own, () -> expire(call, own));
        } else {
            batch = batch != null ? batch : new Batch();
            call.batch = batch;
        }
        call.key = key;
    }

    /** The calls of one turn share a reading of the clock, and all that have the usual timeout share a timer. */
    @Override
    protected void onFlush(Channel<Q> channel) {
        if (batch != null) {
            batch.dueNanos = loop().nanoTime() + timeoutNanos();
            batch = null;
            watch = watch != null ? watch : afterDeadline(timeout, this::expireDue);
        }
    }

    /** No longer than differences of the clock can show. */
    private long timeoutNanos() {
        return Math.min(TimeUnit.NANOSECONDS.convert(timeout), Long.MAX_VALUE / 2);
    }

    private void expireDue() {
        watch = null;
        long now = loop().nanoTime();
        List<Call<Q, R>> due = new ArrayList<>();
        for (Call<Q, R> call : requestId == null ? inOrder : byId.values()) {
            Batch sent = call.batch;
            if (sent != null && sent != batch && sent.dueNanos - now > 0) {
                long nanos = Math.max(sent.dueNanos - now, timeoutNanos() / 256);
                watch = afterDeadline(Duration.ofNanos(nanos), this::expireDue);
                break;
            } else if (sent != null && sent != batch) {
                due.add(call);
            }
        }
        due.forEach(call -> expire(call, timeout));
    }

    private Timer afterDeadline(Duration delay, Runnable action) {
        return loop().schedule(() -> Layer.of(this).core().afterDeadline(action), delay);
    }

    @Override
    public void onRead(Channel<Q> channel, R message) throws Exception {
        Object id = replyId.apply(message);
        Call<Q, R> call = id == null ? null : requestId == null ? inOrder.poll() : byId.remove(id);
        if (call == null) {
            next().onRead(this, message);
            return;
        }
        call.stopWaiting();
        abandoned -= call.expired ? 1 : 0;
        call.reply.complete(message);
        finishDrainIfDone();
    }

    @Override
    public void onEof(Channel<Q> channel) throws Exception {
        failAll(CloseReason.of(Kind.PEER_CLOSED, "the peer closed the connection before it replied"));
        finishDrainIfDone();
        super.onEof(channel);
    }

    @Override
    public void onDrain(Channel<Q> channel) {
        draining = true;
        finishDrainIfDone();
    }

    @Override
    protected void onAlarm(Channel<Q> channel) throws Exception {
        if (isOpen() && drained) {
            super.onDrain(channel);
        } else if (isOpen() && heartbeat != null && !draining) {
            beat(heartbeat);
        }
    }

    private void beat(Heartbeat<Q> beat) {
        Duration left = beat.interval.minus(Collections.max(List.of(peerSilence(), ownSilence())));
        setAlarm(left.isPositive() ? Collections.max(List.of(left, beat.interval.dividedBy(16))) : beat.interval);
        if (peerSilence().compareTo(beat.timeout) >= 0) {
            abort(Idle.timedOut(Idle.READ, beat.timeout));
        } else if (!left.isPositive() && isWritable() && ended == null && inFlight() < maxInFlight) {
            write(new Call<>(beat.pings.get(), beat.timeout));
        }
    }

    @Override
    public void onClose(Channel<Q> channel, CloseReason reason) {
        failAll(reason);
    }

    @Override
    protected void onRemove() {
        failAll(CloseReason.of(Kind.CLOSED, "the channel was replaced by an upgrade"));
    }

    private int inFlight() {
        return inOrder.size() + byId.size();
    }

    private void expire(Call<Q, R> call, Duration allowed) {
        if (!call.stopWaiting() || ended != null) {
            return;
        }
        Object key = call.key;
        call.expired = true;
        if (key == null) {
            abandoned++;
        } else {
            byId.remove(key);
        }
        call.reply.completeExceptionally(new TimeoutException("no reply within the call's timeout (" + allowed + ")"));
        finishDrainIfDone();
    }

    private void finishDrainIfDone() {
        if (draining && inFlight() == abandoned) {
            draining = false;
            drained = true;
            setAlarm(Duration.ZERO);
        }
    }

    private void failAll(CloseReason reason) {
        ended = reason;
        if (watch != null) {
            watch.cancel();
        }
        var failure = new ChannelClosedException(reason);
        List<Call<Q, R>> calls = List.copyOf(requestId == null ? inOrder : byId.values());
        inOrder.clear();
        byId.clear();
        abandoned = 0;
        for (Call<Q, R> call : calls) {
            call.stopWaiting();
            call.reply.completeExceptionally(failure);
        }
    }
}
