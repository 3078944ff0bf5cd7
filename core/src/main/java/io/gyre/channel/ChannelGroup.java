package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline.Converter;
import io.gyre.loop.EventLoop;
import io.gyre.reactor.Checks;
import io.gyre.reactor.GuardedFuture;
import io.gyre.reactor.Reactor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Channels, on any loops, that can be written to all at once. A broadcast is encoded once, wakes each loop once, and
 * keeps its order among each member's other writes. A member that closes or is upgraded leaves by itself. Every method
 * may be called from any thread.
 *
 * <p>The encoded bytes go to each member's topmost {@link ByteStage} or socket, past the stages above it. So the group
 * is given the same encoding as its members have, and that must not depend on the connection.
 */
public final class ChannelGroup<O> {
    private static final int MEMBERS_PER_TASK = 64;
    private static final int EAGER_SEND_BYTES = 8 * 1024;
    private static final int MAX_JOINED_BYTES = 64 * 1024;
    private static final long HIGH_WATER_BYTES = 256 * 1024;

    /** What to do about a member that has fallen too far behind. */
    public enum WhenSlow {
        /** Abort it, so that nobody misses a message unawares. */
        ABORT,
        /** Leave out broadcasts until it has caught up. For news that the next message replaces. */
        SKIP
    }

    /**
     * A group's limits. An immutable value.
     *
     * @param whenSlow what to do about a slow member
     * @param maxBacklogBytes a member is slow when more than this waits because its peer is not reading
     * @param maxPendingBytes how far the loops may fall behind the broadcasts before more are refused
     */
    public record Policy(WhenSlow whenSlow, long maxBacklogBytes, long maxPendingBytes) {
        /** Aborts members that are 1 MiB behind, and lets the loops be 16 MiB behind. */
        public static final Policy DEFAULT = new Policy(WhenSlow.ABORT, 1L << 20, 16L << 20);

        /** Checks the values. */
        public Policy {
            Objects.requireNonNull(whenSlow, "whenSlow");
            Checks.atLeast("maxBacklogBytes", maxBacklogBytes, 0);
            Checks.atLeast("maxPendingBytes", maxPendingBytes, HIGH_WATER_BYTES);
        }

        /** This policy with another treatment of slow members. */
        public Policy whenSlow(WhenSlow action) {
            return new Policy(action, maxBacklogBytes, maxPendingBytes);
        }

        /** This policy with another limit on a member's backlog. */
        public Policy maxBacklogBytes(long bytes) {
            return new Policy(whenSlow, bytes, maxPendingBytes);
        }

        /** This policy with another limit on how far the loops may fall behind. */
        public Policy maxPendingBytes(long bytes) {
            return new Policy(whenSlow, maxBacklogBytes, bytes);
        }
    }

    private record Encoded(Bytes head, @Nullable Payload body) {}

    private record Waiter(long totalBytes, CompletableFuture<@Nullable Void> future) {}

    private final Converter<O, Encoded> encoder;
    final Policy policy;

    // Guarded by the lock, as are the fields of a shard.
    private final Object lock = new Object();
    private final Map<Connection, Subscription> members = new LinkedHashMap<>();
    private final Map<EventLoop, Shard> shards = new HashMap<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private Broadcast last = new Broadcast();

    /** The members on one loop. While it is {@code behind}, a pass over them is under way there. */
    private final class Shard {
        final EventLoop loop;
        final Set<Subscription> members = new LinkedHashSet<>();
        long deliveredBytes = last.totalBytes;
        boolean behind;

        /** The members as a list, until they change. */
        @Nullable
        List<Subscription> listed;

        Shard(EventLoop loop) {
            this.loop = loop;
        }

        void beginPass() {
            List<Subscription> all;
            long goalBytes;
            synchronized (lock) {
                all = listed != null ? listed : List.copyOf(members);
                listed = all;
                goalBytes = last.totalBytes;
            }
            pass(all, 0, goalBytes);
        }

        /** A few members at a time, so that a large group takes turns with the loop's other work. */
        void pass(List<Subscription> all, int from, long goalBytes) {
            int to = Math.min(from + MEMBERS_PER_TASK, all.size());
            for (Subscription member : all.subList(from, to)) {
                Link link = member.link;
                link.outbox().run();
                if (link.isLoop() && link.outbound.queuedBytes() > EAGER_SEND_BYTES) {
                    link.outbound.send();
                }
            }
            if (to < all.size()) {
                Reactor.of(loop).submitAfterTurn(() -> pass(all, to, goalBytes));
                return;
            }
            synchronized (lock) {
                deliveredBytes = goalBytes;
                behind = goalBytes < last.totalBytes && !members.isEmpty();
                if (behind) {
                    Reactor.of(loop).submitAfterTurn(this::beginPass);
                }
            }
            releaseWaiters();
        }
    }

    private ChannelGroup(Converter<O, Encoded> encoder, Policy policy) {
        this.policy = Objects.requireNonNull(policy, "policy");
        this.encoder = encoder;
    }

    /** A group whose members' pipelines end with a codec like the supplied ones, such as {@code Codecs::lines}. */
    public static <O> ChannelGroup<O> of(Supplier<? extends Codec<?, O>> codec) {
        return of(codec, Policy.DEFAULT);
    }

    /** As {@link #of(Supplier)}, with other limits. */
    public static <O> ChannelGroup<O> of(Supplier<? extends Codec<?, O>> codec, Policy policy) {
        return of(codec, message -> message, policy);
    }

    /** A group whose members' pipelines have such a codec, and above it a {@code map} that encodes like this. */
    public static <O, F> ChannelGroup<O> of(Supplier<? extends Codec<?, F>> codec, Converter<O, F> encode) {
        return of(codec, encode, Policy.DEFAULT);
    }

    /** As {@link #of(Supplier, ChannelPipeline.Converter)}, with other limits. */
    public static <O, F> ChannelGroup<O> of(
            Supplier<? extends Codec<?, F>> codec, Converter<O, F> encode, Policy policy) {
        Objects.requireNonNull(codec, "codec");
        Objects.requireNonNull(encode, "encode");
        return new ChannelGroup<>(
                message -> {
                    var out = new Buffer();
                    Payload body = codec.get().encodeWhole(encode.convert(message), out);
                    if (body instanceof Bytes bytes && bytes.size() <= MAX_JOINED_BYTES) {
                        // As one value, it is copied towards the kernel once for all members.
                        return new Encoded(out.write(bytes).readBytes(out.size()), null);
                    }
                    return new Encoded(out.readBytes(out.size()), body);
                },
                policy);
    }

    /** Adds a channel, which gets every later broadcast. Returns false if it is a member already, or closed. */
    public boolean add(Channel<O> channel) {
        if (!(channel instanceof Layer<?, O> layer)) {
            throw new IllegalArgumentException("a member must be a channel that Gyre made, not " + channel.getClass());
        }
        Link link = layer.link;
        Subscription member;
        synchronized (lock) {
            Subscription present = members.get(link);
            if (layer.retired || !link.isOpen() || (present != null && present.channel == channel)) {
                return false;
            }
            member = new Subscription(this, layer, last);
            members.put(link, member);
            Shard shard = shards.computeIfAbsent(member.loop, Shard::new);
            shard.members.add(member);
            shard.listed = null;
        }
        if (!link.perform(() -> link.outbox().subscribe(member))) {
            forget(member);
            return false;
        }
        return true;
    }

    /** Removes a channel, which still gets the earlier broadcasts. Returns whether it was a member. */
    public boolean remove(Channel<O> channel) {
        Subscription member;
        synchronized (lock) {
            member = members.get(channel.connection());
        }
        if (member == null || !forget(member)) {
            return false;
        }
        member.link.perform(() -> member.link.outbox().unsubscribe(member));
        return true;
    }

    /** How many members there are. */
    public int size() {
        synchronized (lock) {
            return members.size();
        }
    }

    /** The members at this moment. */
    @SuppressWarnings("unchecked") // add takes no others
    public List<Channel<O>> members() {
        synchronized (lock) {
            return members.values().stream()
                    .map(member -> (Channel<O>) member.channel)
                    .toList();
        }
    }

    /**
     * Writes a message to every member.
     *
     * @throws IllegalArgumentException if it cannot be encoded
     * @throws IllegalStateException if the loops are {@code maxPendingBytes} behind; see {@link #isWritable}
     */
    public void broadcast(O message) {
        append(message, 0);
    }

    /** As {@link #broadcast(Object)}, to every member but one, such as the message's author. */
    public void broadcast(O message, Channel<O> except) {
        append(message, except.connection().id());
    }

    /** Whether the loops keep up with the broadcasts. If not, producers should wait for {@link #drained}. */
    public boolean isWritable() {
        synchronized (lock) {
            return last.totalBytes - deliveredBytes() <= HIGH_WATER_BYTES;
        }
    }

    /** Completes when the broadcasts so far are in every member's output. It never waits for a peer. */
    public CompletableFuture<@Nullable Void> drained() {
        var future = new GuardedFuture<@Nullable Void>();
        synchronized (lock) {
            if (deliveredBytes() < last.totalBytes) {
                waiters.add(new Waiter(last.totalBytes, future));
                return future;
            }
        }
        future.complete(null);
        return future;
    }

    boolean forget(Subscription member) {
        synchronized (lock) {
            members.remove(member.link, member);
            Shard shard = shards.get(member.loop);
            if (shard == null) {
                return false;
            }
            shard.listed = null;
            return shard.members.remove(member);
        }
    }

    private void append(O message, long exceptId) {
        Encoded encoded;
        try {
            encoded = encoder.convert(Objects.requireNonNull(message, "message"));
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalArgumentException("the message cannot be encoded", e);
        }
        synchronized (lock) {
            long limit = policy.maxPendingBytes();
            if (last.totalBytes - deliveredBytes() > limit) {
                throw new IllegalStateException("the loops are more than maxPendingBytes (" + limit
                        + ") behind this group's broadcasts; wait for drained() when isWritable() is false");
            }
            long before = last.totalBytes;
            last = new Broadcast(last, encoded.head, encoded.body, exceptId);
            shards.values().removeIf(shard -> shard.members.isEmpty() && !shard.behind);
            for (Shard shard : shards.values()) {
                if (!shard.behind) {
                    shard.deliveredBytes = before;
                    shard.behind = Reactor.of(shard.loop).submit(shard::beginPass);
                }
            }
        }
    }

    private long deliveredBytes() {
        long least = last.totalBytes;
        for (Shard shard : shards.values()) {
            least = shard.behind ? Math.min(least, shard.deliveredBytes) : least;
        }
        return least;
    }

    private void releaseWaiters() {
        List<Waiter> due;
        synchronized (lock) {
            long delivered = deliveredBytes();
            due = waiters.stream()
                    .takeWhile(waiter -> waiter.totalBytes <= delivered)
                    .toList();
            waiters.subList(0, due.size()).clear();
        }
        due.forEach(waiter -> waiter.future.complete(null));
    }
}
