package io.gyre.channel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.CloseReason.Kind;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One connection's time on a boss loop, and its hand-over to a worker. It belongs to the boss loop until
 * {@link #depart}. Nothing of the boss's travels along: bytes go through the heap, and alarms are set anew.
 */
final class Admission {
    private final Link link;
    private final Server server;
    private final Timer deadline;
    private final List<Runnable> alarms = new ArrayList<>(0);
    private boolean granted;
    private boolean cleared;
    private @Nullable EventLoop worker;

    Admission(Link link, Server server, long timeoutNanos) {
        this.link = link;
        this.server = server;
        deadline = link.loop()
                .schedule(
                        () -> link.abort(CloseReason.of(
                                Kind.TIMED_OUT,
                                "not admitted within admissionTimeout (" + Duration.ofNanos(timeoutNanos) + ")")),
                        timeoutNanos,
                        NANOSECONDS);
    }

    boolean isGranted() {
        return granted;
    }

    void stopClock() {
        deadline.cancel();
    }

    /** Stops reading and removes the handler. The move begins when the turn's output has been flushed. */
    void admit() {
        granted = true;
        stopClock();
        link.chain.removeUpperStagesForNow();
        link.inbound.restart();
    }

    /** Called at the end of each turn from then on, until the connection has left or is staying. */
    void begin() {
        if (cleared) {
            for (Stage<?, ?, ?, ?> stage : link.chain.stages()) {
                if (stage.alarm != null && stage.alarm.isPending()) {
                    Duration remaining = stage.alarm.remaining();
                    alarms.add(() -> stage.setAlarm(remaining));
                }
                stage.cancelAlarm();
            }
            link.leave();
        } else if (worker == null) {
            chooseWorker();
        }
    }

    private void chooseWorker() {
        try {
            worker = server.place(link);
        } catch (Throwable thrown) {
            link.failNow(thrown);
            return;
        }
        if (worker == link.loop()) {
            link.admission = null;
            link.start(server.pipeline());
        } else {
            // The departing stages hear that they are gone in a task, which must run before the connection leaves.
            link.reactor.submit(() -> {
                if (link.isLoop()) {
                    cleared = true;
                    link.settleLater();
                }
            });
        }
    }

    /** The boss's transport has let go. */
    void pack() {
        for (Stage<?, ?, ?, ?> stage : link.chain.stages()) {
            stage.onDetach();
        }
    }

    void depart() {
        link.sendTo(Objects.requireNonNull(worker), () -> {
            if (link.arrive(server.pipeline())) {
                alarms.forEach(Runnable::run);
            }
        });
    }
}
