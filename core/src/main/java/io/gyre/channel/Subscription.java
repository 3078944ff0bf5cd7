package io.gyre.channel;

import io.gyre.channel.CloseReason.Kind;
import io.gyre.loop.EventLoop;
import java.util.List;

/** One channel's place in one group's log. Once it has been given to the channel's outbox, it belongs to the loop. */
final class Subscription {
    final Link link;
    final Channel<?> channel;
    final EventLoop loop;
    private final ChannelGroup<?> group;
    private Broadcast delivered;

    Subscription(ChannelGroup<?> group, Layer<?, ?> channel, Broadcast last) {
        link = channel.link;
        this.channel = channel;
        loop = link.loop();
        this.group = group;
        delivered = last;
    }

    /** Delivers the oldest broadcast up to the given epoch, and returns whether there was one. */
    static boolean deliverOldest(List<Subscription> subscriptions, int epoch) {
        Subscription oldest = null;
        Broadcast due = null;
        for (int i = 0; i < subscriptions.size(); i++) {
            Broadcast next = subscriptions.get(i).delivered.next;
            if (next != null && next.epoch - (due == null ? epoch : due.epoch) <= 0) {
                oldest = subscriptions.get(i);
                due = next;
            }
        }
        if (oldest == null || due == null) {
            return false;
        }
        oldest.deliver(due);
        return true;
    }

    /** The channel has closed or been replaced. */
    void end() {
        group.forget(this);
    }

    private void deliver(Broadcast broadcast) {
        delivered = broadcast;
        if (broadcast.exceptId == link.id() || !link.outbound.isOpen()) {
            return;
        }
        ChannelGroup.Policy policy = group.policy;
        if (!link.outbound.isWaiting() || link.outbound.backlogBytes() <= policy.maxBacklogBytes()) {
            link.outbound.writeEncoded(broadcast.head);
            if (broadcast.body != null) {
                link.outbound.writeEncoded(broadcast.body);
            }
        } else if (policy.whenSlow() == ChannelGroup.WhenSlow.ABORT) {
            link.abort(CloseReason.of(
                    Kind.LIMIT_EXCEEDED,
                    "it fell behind its group by more than maxBacklogBytes (" + policy.maxBacklogBytes() + ")"));
        }
    }
}
