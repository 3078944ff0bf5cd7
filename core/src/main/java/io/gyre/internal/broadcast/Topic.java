package io.gyre.internal.broadcast;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.Connection;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.Layer;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.GuardedFuture;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A group's members and its log of encoded broadcasts. Any thread may call it. */
public final class Topic {
    public static final long HIGH_WATER_BYTES = 256 * 1024;
    private static final int MEMBERS_PER_TASK = 64;
    private static final int EAGER_SEND_BYTES = 8 * 1024;
    private static final AtomicLong IDS = new AtomicLong();

    private record Waiter(long totalBytes, CompletableFuture<@Nullable Void> future) {}

    final Long id = IDS.incrementAndGet();
    final ChannelGroup.Policy policy;

    // Guarded by the lock, as are the fields of a shard.
    private final Object lock = new Object();
    private final Map<Connection, Subscription> members = new LinkedHashMap<>();
    private final Map<EventLoop, Shard> shards = new HashMap<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private Broadcast last = new Broadcast(0, List.of(), 0, 0);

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
                ChannelCore core = member.member.core();
                if (core.isLoop()) {
                    core.runAllCommands();
                    if (core.writer().queuedBytes() > EAGER_SEND_BYTES) {
                        core.send();
                    }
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

    public Topic(ChannelGroup.Policy policy) {
        this.policy = policy;
    }

    /** Adds a member, whose broadcasts are written to {@code target}. Returns false if it is one already, or closed. */
    public boolean add(Layer<?, ?> layer, Layer<?, Payload> target) {
        ChannelCore core = layer.core();
        Subscription member;
        synchronized (lock) {
            Subscription present = members.get(core);
            if (layer.isRetired() || !core.isDelivering() || (present != null && present.member == layer)) {
                return false;
            }
            member = new Subscription(this, layer, target, last);
            members.put(core, member);
            Shard shard = shards.computeIfAbsent(member.loop, Shard::new);
            shard.members.add(member);
            shard.listed = null;
        }
        boolean posted = core.perform(() -> {
            Inbox.of(core).add(member);
            core.settleLater();
        });
        if (!posted) {
            forget(member);
        }
        return posted;
    }

    public boolean remove(Connection connection) {
        Subscription member;
        synchronized (lock) {
            member = members.get(connection);
        }
        if (member == null || !forget(member)) {
            return false;
        }
        member.member.core().perform(() -> Inbox.of(member.member.core()).remove(member));
        return true;
    }

    public int size() {
        synchronized (lock) {
            return members.size();
        }
    }

    public List<Channel<?>> members() {
        synchronized (lock) {
            return members.values().stream()
                    .<Channel<?>>map(each -> each.member.channel())
                    .toList();
        }
    }

    public boolean isWritable() {
        synchronized (lock) {
            return last.totalBytes - deliveredBytes() <= HIGH_WATER_BYTES;
        }
    }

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
            members.remove(member.member.core(), member);
            Shard shard = shards.get(member.loop);
            if (shard == null) {
                return false;
            }
            shard.listed = null;
            return shard.members.remove(member);
        }
    }

    public void append(List<Payload> parts, long exceptId) {
        synchronized (lock) {
            long limit = policy.maxPendingBytes();
            if (last.totalBytes - deliveredBytes() > limit) {
                throw new IllegalStateException("the loops are more than maxPendingBytes (" + limit
                        + ") behind this group's broadcasts; wait for drained() when isWritable() is false");
            }
            long before = last.totalBytes;
            last = last.append(id, parts, exceptId);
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
