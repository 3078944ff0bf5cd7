package io.gyre.internal.loop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What other threads have asked of a channel: writes, still unencoded, and commands such as close.
 *
 * <p>Any thread pushes on a stack, with one compare-and-set; whoever finds it empty asks the loop to come. The loop
 * takes the whole stack and reverses it, and does so before anything it does to the channel itself. Each command
 * carries the totals of those below it, so the counts need no atomic of their own.
 *
 * <p>Broadcasts wait in their group, once for all members, and are merged in here by their epochs.
 */
public final class CommandQueue {
    /** The number of the latest broadcast of any group. */
    public static final AtomicLong EPOCH = new AtomicLong();

    private static final Command SEALED = of(() -> {});
    private static final VarHandle TOP = Fields.handle(MethodHandles.lookup(), "top", Command.class);

    /** A channel's broadcasts. */
    public interface Feed {
        void deliverUpTo(long epoch);

        /** The channel has closed, or has a new pipeline. */
        void end();
    }

    /** A command, with the number and weight of the writes up to it. */
    public abstract static class Command implements Runnable {
        private final long epoch = EPOCH.get();
        private @Nullable Command next;
        private int writes;
        private int bytes;

        public final int writes() {
            return writes;
        }

        public final int bytes() {
            return bytes;
        }
    }

    private final Runnable scheduleDrain;

    /** Not volatile for the loop's first look, which needs to see only the commands that happened before it. */
    private @Nullable Command top;

    /** Whether an error kept a poster from asking the loop, so that the next must. */
    private volatile boolean drainNotScheduled;

    private @Nullable Feed feed;

    /** A stale value does no harm. */
    private int typicalWriteBytes = 4096;

    /** {@code scheduleDrain} is run by a poster, and has the channel's loop call {@link #take}. */
    public CommandQueue(Runnable scheduleDrain) {
        this.scheduleDrain = scheduleDrain;
    }

    /** Returns false if the queue is sealed, so that the action will never run. */
    public boolean post(Runnable action) {
        return post(of(action), 0, 0, Integer.MAX_VALUE);
    }

    /** As {@link #post(Runnable)}, and also returns false if more than {@code maxWrites} would wait. */
    public boolean post(Command command, int writes, int bytes, int maxWrites) {
        Command seen;
        do {
            seen = (Command) TOP.getVolatile(this);
            command.next = seen;
            command.writes = seen == null ? writes : seen.writes + writes;
            command.bytes = seen == null ? bytes : (int) Math.min((long) seen.bytes + bytes, Integer.MAX_VALUE);
            if (seen == SEALED || command.writes > maxWrites) {
                return false;
            }
        } while (!TOP.compareAndSet(this, seen, command));
        if (seen == null || drainNotScheduled) {
            try {
                drainNotScheduled = false;
                scheduleDrain.run();
            } catch (VirtualMachineError noRoom) {
                drainNotScheduled = true;
                throw noRoom;
            }
        }
        return true;
    }

    /** What a message of unknown size is taken to weigh: the mean of the last batch. Any thread may ask. */
    public int typicalWriteBytes() {
        return typicalWriteBytes;
    }

    /** For the loop: a batch of writes has been encoded into so many bytes. */
    public void noteWrites(int writes, long bytes) {
        typicalWriteBytes = Math.clamp(bytes / writes, 0, Integer.MAX_VALUE);
    }

    /** The weight of the writes that wait. Any thread may ask. */
    public int pendingBytes() {
        var seen = (Command) TOP.getVolatile(this);
        return seen == null ? 0 : seen.bytes;
    }

    /** For the loop: whether {@link #take} may have something to do that happened before this call. */
    public boolean isDue() {
        return (top != null && top != SEALED) || feed != null;
    }

    /** For the loop: carries out, in order, all that has been posted. Returns the last of it, for its totals. */
    public @Nullable Command take() {
        // Read first: whatever was posted before these broadcasts is then on the stack that is taken.
        long epoch = EPOCH.get();
        var newest = (Command) TOP.getVolatile(this);
        newest = newest == null || newest == SEALED ? null : (Command) TOP.getAndSet(this, (Command) null);
        carryOut(newest);
        if (feed != null) {
            feed.deliverUpTo(epoch);
        }
        return newest;
    }

    /** For the loop, when the channel has closed: carries out the last commands, and refuses all later ones. */
    public void seal() {
        var newest = (Command) TOP.getAndSet(this, SEALED);
        carryOut(newest == SEALED ? null : newest);
        endFeed();
    }

    /** For the loop. */
    public Feed feed(Supplier<Feed> ifNone) {
        feed = feed != null ? feed : ifNone.get();
        return feed;
    }

    /** For the loop. */
    public void endFeed() {
        Feed ended = feed;
        feed = null;
        if (ended != null) {
            ended.end();
        }
    }

    private void carryOut(@Nullable Command newest) {
        Command oldest = null;
        for (Command command = newest; command != null; ) {
            Command older = command.next;
            command.next = oldest;
            oldest = command;
            command = older;
        }
        for (Command command = oldest; command != null; command = command.next) {
            if (feed != null) {
                feed.deliverUpTo(command.epoch);
            }
            command.run();
        }
    }

    private static Command of(Runnable action) {
        return new Command() {
            @Override
            public void run() {
                action.run();
            }
        };
    }
}
