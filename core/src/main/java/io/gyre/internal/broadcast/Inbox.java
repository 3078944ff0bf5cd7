package io.gyre.internal.broadcast;

import io.gyre.internal.loop.CommandQueue;
import io.gyre.internal.pipeline.ChannelCore;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The broadcasts of all the groups that one channel is in, in the order of their epochs. A look costs nothing if there
 * have been none, and otherwise in proportion to their number or that of its groups, whichever is less. For the loop.
 */
final class Inbox implements CommandQueue.Feed {
    private final Map<Long, Subscription> byTopic = new LinkedHashMap<>(2);
    private final PriorityQueue<Subscription> due =
            new PriorityQueue<>(1, Comparator.comparingLong(Subscription::nextEpoch));

    /** Every subscription with a broadcast up to this epoch is due. */
    private long seenEpoch = CommandQueue.EPOCH.get();

    static Inbox of(ChannelCore core) {
        return (Inbox) core.commands().feed(Inbox::new);
    }

    void add(Subscription subscription) {
        byTopic.put(subscription.topic.id, subscription);
        check(subscription);
    }

    void remove(Subscription subscription) {
        byTopic.remove(subscription.topic.id, subscription);
        if (subscription.due) {
            due.remove(subscription);
        }
    }

    @Override
    public void deliverUpTo(long epoch) {
        if (epoch > seenEpoch) {
            findDue(epoch);
        }
        while (!due.isEmpty() && due.element().nextEpoch() <= epoch) {
            Subscription oldest = due.remove();
            oldest.due = false;
            oldest.deliverNext();
            check(oldest);
        }
    }

    @Override
    public void end() {
        byTopic.values().forEach(subscription -> subscription.topic.forget(subscription));
        byTopic.clear();
        due.clear();
    }

    private void findDue(long epoch) {
        boolean few = epoch - seenEpoch < Math.min(byTopic.size(), Broadcast.RECENT / 2);
        for (long each = seenEpoch + 1; few && each <= epoch; each++) {
            check(byTopic.get(Broadcast.groupOf(each)));
        }
        if (!few || CommandQueue.EPOCH.get() - seenEpoch >= Broadcast.RECENT - 1) {
            byTopic.values().forEach(this::check);
        }
        seenEpoch = epoch;
    }

    private void check(@Nullable Subscription subscription) {
        if (subscription != null && !subscription.due && subscription.nextEpoch() != Long.MAX_VALUE) {
            subscription.due = true;
            due.add(subscription);
        }
    }
}
