package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.reactor.Fields;
import io.gyre.reactor.Reactor;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What other threads have asked of a connection: writes, still unencoded, and commands such as close.
 *
 * <p>Any thread pushes on a stack, with one compare-and-set; whoever finds it empty asks the loop to come. The loop
 * takes the whole stack and reverses it, and does so before anything it does to the connection itself. Each entry
 * carries the totals of those below it, so the counts need no atomic of their own.
 *
 * <p>Broadcasts wait in their group, once for all members, and are merged in here by their epochs.
 */
final class Outbox implements Runnable {
    private static final int MIN_GUESS_BYTES = 64;
    private static final Entry SEALED = new Command(() -> {});
    private static final VarHandle TOP = Fields.handle(MethodHandles.lookup(), "top", Entry.class);

    private final Link link;

    /** Not volatile for the loop's first look, which needs to see only the entries that happened before it. */
    private @Nullable Entry top;

    /** The groups that the connection is in, or null if there are none. Only the loop touches it. */
    private @Nullable List<Subscription> subscriptions;

    /** What a message of unknown size is taken to weigh: the mean of the last batch. A stale value does no harm. */
    private int guessBytes = 4096;

    private abstract static class Entry {
        @Nullable
        Entry next;

        int writes;
        int bytes;

        /** The broadcasts up to this one were made before it. */
        final int epoch = Broadcast.epoch();

        abstract void run();
    }

    private static final class Command extends Entry {
        private final Runnable action;

        Command(Runnable action) {
            this.action = action;
        }

        @Override
        void run() {
            action.run();
        }
    }

    private static final class Write<O> extends Entry {
        private final Layer<?, O> layer;
        private final O message;
        private final @Nullable CompletableFuture<@Nullable Void> receipt;

        Write(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
            this.layer = layer;
            this.message = message;
            this.receipt = receipt;
        }

        @Override
        void run() {
            layer.link.outbound.writeAccepted(layer, message, receipt);
        }
    }

    Outbox(Link link) {
        this.link = link;
    }

    /** About how many bytes a message will take. */
    int weigh(Object message) {
        return switch (message) {
            case Bytes bytes -> Math.max(bytes.size(), MIN_GUESS_BYTES);
            case Buffer buffer -> Math.max(buffer.size(), MIN_GUESS_BYTES);
            case FileRegion region -> Math.clamp(region.size(), MIN_GUESS_BYTES, Integer.MAX_VALUE);
            case String text -> Math.max(text.length(), MIN_GUESS_BYTES);
            default -> guessBytes;
        };
    }

    /** Whether the writes that wait are unlikely to fill the output. */
    boolean hasRoom() {
        var seen = (Entry) TOP.getVolatile(this);
        return seen == null || seen.bytes <= link.limits.highWaterBytes();
    }

    /** Returns false if the connection has closed, so that the action will never run. */
    boolean post(Runnable action) {
        return push(new Command(action), 0, 0);
    }

    @SuppressWarnings("unchecked") // a Buffer is replaced by a Buffer
    <O> boolean post(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        int bytes = weigh(message);
        O stable = message instanceof Buffer buffer ? (O) new Buffer().write(buffer) : message;
        return push(new Write<>(layer, stable, receipt), 1, bytes);
    }

    private boolean push(Entry entry, int writes, int bytes) {
        Entry seen;
        do {
            seen = (Entry) TOP.getVolatile(this);
            // An outbox that was made as the connection closed may never be sealed.
            if (seen == SEALED || link.hasEnded()) {
                return false;
            }
            entry.next = seen;
            entry.writes = seen == null ? writes : seen.writes + writes;
            entry.bytes = seen == null ? bytes : (int) Math.min((long) seen.bytes + bytes, Integer.MAX_VALUE);
            if (writes > 0 && entry.writes > link.limits.maxPendingWrites()) {
                link.close(CloseReason.of(
                        Kind.LIMIT_EXCEEDED,
                        "other threads write faster than the loop encodes; maxPendingWrites is "
                                + link.limits.maxPendingWrites()));
                return false;
            }
        } while (!TOP.compareAndSet(this, seen, entry));
        if (seen == null) {
            // If the loop has ended, it has closed the connection and so taken this entry.
            Reactor.of(link.loop()).submit(this);
        }
        return true;
    }

    /** The loop's visit. If the connection has moved on, the loop that it goes to takes the entries when it arrives. */
    @Override
    public void run() {
        if (link.isLoop()) {
            take();
        }
    }

    /** For the loop: carries out, in order, all that was posted before this call. */
    void take() {
        if ((top != null && top != SEALED) || subscriptions != null) {
            takeAll();
        }
    }

    /** As {@link #take}, and also what was posted without having happened before. */
    void takeAll() {
        // Read first: whatever was posted before these broadcasts is then on the stack that is taken.
        int epoch = Broadcast.epoch();
        var seen = (Entry) TOP.getVolatile(this);
        if (seen != null && seen != SEALED) {
            carryOut((Entry) TOP.getAndSet(this, (Entry) null));
        }
        deliverBroadcasts(epoch);
    }

    void subscribe(Subscription subscription) {
        if (subscriptions == null) {
            subscriptions = new ArrayList<>(2);
        }
        subscriptions.add(subscription);
        link.settleLater();
    }

    void unsubscribe(Subscription subscription) {
        if (subscriptions != null && subscriptions.remove(subscription) && subscriptions.isEmpty()) {
            subscriptions = null;
        }
    }

    void unsubscribeAll() {
        List<Subscription> ended = subscriptions;
        subscriptions = null;
        if (ended != null) {
            ended.forEach(Subscription::end);
        }
    }

    private void deliverBroadcasts(int epoch) {
        while (subscriptions != null && Subscription.deliverOldest(subscriptions, epoch)) {}
    }

    /** For the loop, when the connection has closed: carries out the last entries, and refuses all later ones. */
    void seal() {
        carryOut((Entry) TOP.getAndSet(this, SEALED));
        unsubscribeAll();
    }

    private void carryOut(@Nullable Entry newest) {
        if (newest == null) {
            return;
        }
        if (newest.bytes > link.limits.highWaterBytes()) {
            // Someone may have seen that there was no room, and now waits to hear that there is.
            link.outbound.becomeUnwritable();
        }
        Entry oldest = null;
        for (Entry entry = newest; entry != null; ) {
            Entry older = entry.next;
            entry.next = oldest;
            oldest = entry;
            entry = older;
        }
        long before = link.outbound.queuedBytes();
        for (Entry entry = oldest; entry != null; entry = entry.next) {
            deliverBroadcasts(entry.epoch);
            entry.run();
        }
        long grown = link.outbound.queuedBytes() - before;
        if (newest.writes > 0 && grown > 0) {
            guessBytes = Math.clamp(grown / newest.writes, MIN_GUESS_BYTES, Integer.MAX_VALUE);
        }
    }
}
