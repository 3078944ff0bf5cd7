package io.gyre.internal.loop;

import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import org.jctools.queues.varhandle.MpscUnboundedVarHandleArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * A loop's tasks, first in, first out. The loop's own submissions skip the concurrent queue. To keep one order, they
 * first move over whatever other threads have submitted, so every local task is older than every remote one.
 *
 * <p>Only the loop's thread may call anything but {@link #offerRemote} and, for an estimate, {@link #size}. After
 * {@link #seal}, the remote queue's consumer is whichever thread holds this object's lock.
 */
final class TaskQueue {
    private static final int CHUNK_TASKS = 1024;

    private final ArrayDeque<Runnable> local = new ArrayDeque<>();
    private final MpscUnboundedVarHandleArrayQueue<Runnable> remote =
            new MpscUnboundedVarHandleArrayQueue<>(CHUNK_TASKS);
    private volatile boolean sealed;

    /**
     * Tasks that missed the seal, with how many times each was offered. Each waits for its submitter to take it back.
     */
    private final IdentityHashMap<Runnable, Integer> late = new IdentityHashMap<>();

    void addLocal(Runnable task) {
        if (!remote.isEmpty() && !sealed) {
            takeRemote();
        }
        local.add(task);
    }

    /** Returns true if the task will run, and false if it never will. */
    boolean offerRemote(Runnable task) {
        if (sealed) {
            return false;
        }
        remote.offer(task);
        return !sealed || !takeBack(task);
    }

    @Nullable
    Runnable poll() {
        Runnable task = local.poll();
        return task != null || sealed ? task : remote.poll();
    }

    boolean isEmpty() {
        return local.isEmpty() && (remote.isEmpty() || sealed);
    }

    int size() {
        return local.size() + (sealed ? 0 : remote.size());
    }

    /** Refuses other threads' tasks from now on. All that were accepted can still be polled. */
    synchronized void seal() {
        sealed = true;
        for (Runnable task = remote.poll(); task != null; task = remote.poll()) {
            local.add(task);
        }
    }

    private void takeRemote() {
        for (int count = remote.size(); count > 0; count--) {
            local.add(remote.remove());
        }
    }

    private synchronized boolean takeBack(Runnable task) {
        for (Runnable missed = remote.poll(); missed != null; missed = remote.poll()) {
            late.merge(missed, 1, Integer::sum);
        }
        boolean missed = late.containsKey(task);
        late.computeIfPresent(task, (_, count) -> count == 1 ? null : count - 1);
        return missed;
    }
}
