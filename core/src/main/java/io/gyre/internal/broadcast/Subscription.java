package io.gyre.internal.broadcast;

import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.Layer;
import io.gyre.loop.EventLoop;
import java.util.Objects;

/** One channel's place in one group's log. Once it has been given to the channel's {@link Inbox}, it belongs to the loop. */
final class Subscription {
    final Topic topic;
    final Layer<?, ?> member;
    final EventLoop loop;

    /** Whether it is in its inbox's line of those with something to deliver. */
    boolean due;

    private final Layer<?, Payload> target;
    private Broadcast delivered;

    Subscription(Topic topic, Layer<?, ?> member, Layer<?, Payload> target, Broadcast last) {
        this.topic = topic;
        this.member = member;
        this.target = target;
        loop = member.loop();
        delivered = last;
    }

    /** The epoch of the next broadcast, or the largest number if there is none. */
    long nextEpoch() {
        Broadcast next = delivered.next;
        return next == null ? Long.MAX_VALUE : next.epoch;
    }

    void deliverNext() {
        delivered = Objects.requireNonNull(delivered.next);
        ChannelCore core = member.core();
        ChannelGroup.Policy policy = topic.policy;
        if (delivered.exceptId == core.id()) {
            return;
        }
        if (!core.writer().isBlocked() || core.writer().backlogBytes() <= policy.maxBacklogBytes()) {
            for (int i = 0; i < delivered.parts.size(); i++) {
                core.writer().writeEncoded(target, delivered.parts.get(i));
            }
        } else if (policy.whenSlow() == ChannelGroup.WhenSlow.ABORT
                && core.writer().isAccepting()) {
            core.abort(CloseReason.of(
                    Kind.LIMIT_EXCEEDED,
                    "it fell behind its group by more than maxBacklogBytes (" + policy.maxBacklogBytes() + ")"));
        }
    }
}
