package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import io.gyre.http.Headers;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The two ends of a streamed body, for Reactive Streams. The numbers are those of that specification's rules. */
public final class Flows {
    private Flows() {}

    /** Publishes a body, to one subscriber. */
    public static Flow.Publisher<Bytes> publish(BodyPipe body) {
        var taken = new AtomicBoolean();
        return subscriber -> {
            var delivery = new Delivery(
                    Objects.requireNonNull(subscriber, "subscriber"), taken.getAndSet(true) ? spent() : body);
            subscriber.onSubscribe(delivery);
            delivery.drain();
        };
    }

    private static BodyPipe spent() {
        var pipe = new BodyPipe(Body.UNKNOWN, null);
        pipe.fail(new IllegalStateException("a body has one subscriber"));
        return pipe;
    }

    /** Reads one piece ahead, so that the end is told without demand. Whichever thread raises {@code work} from 0 signals. */
    private static final class Delivery implements Flow.Subscription {
        private final BodyPipe body;
        private final AtomicLong demand = new AtomicLong();

        /** It starts at 1, so that nothing is signalled inside {@code onSubscribe}. */
        private final AtomicInteger work = new AtomicInteger(1);

        private volatile Flow.@Nullable Subscriber<? super Bytes> subscriber;
        private volatile @Nullable Throwable misuse;
        private @Nullable CompletableFuture<@Nullable Bytes> next;

        Delivery(Flow.Subscriber<? super Bytes> subscriber, BodyPipe body) {
            this.subscriber = subscriber;
            this.body = body;
        }

        @Override
        public void request(long count) {
            if (count <= 0) {
                misuse = new IllegalArgumentException("non-positive subscription request (rule 3.9): " + count);
            } else {
                demand.accumulateAndGet(count, (had, more) -> had + more < 0 ? Long.MAX_VALUE : had + more);
            }
            signal();
        }

        @Override
        public void cancel() {
            subscriber = null;
            body.cancel();
        }

        private void signal() {
            if (work.getAndIncrement() == 0) {
                drain();
            }
        }

        void drain() {
            for (int missed = 1; missed != 0; missed = work.addAndGet(-missed)) {
                try {
                    while (step()) {}
                } catch (RuntimeException | Error e) {
                    cancel();
                    System.getLogger("io.gyre").log(System.Logger.Level.WARNING, "A body's subscriber threw", e);
                }
            }
        }

        private boolean step() {
            var target = subscriber;
            if (target == null) {
                return false;
            }
            if (next == null) {
                next = body.next();
                if (!next.isDone()) {
                    next.whenComplete((_, _) -> signal());
                }
            }
            boolean done = next.isDone();
            Throwable failure =
                    misuse != null ? misuse : done && next.isCompletedExceptionally() ? next.exceptionNow() : null;
            Bytes piece = failure == null && done ? next.resultNow() : null;
            if (failure != null) {
                cancel();
                target.onError(failure);
            } else if (done && piece == null) {
                subscriber = null;
                target.onComplete();
            } else if (piece != null && demand.get() > 0) {
                next = null;
                demand.decrementAndGet();
                target.onNext(piece);
                return true;
            }
            return false;
        }
    }

    /** Writes what a publisher gives to a body, and asks for each piece when there is room for it. */
    public static final class Collecting implements Flow.Subscriber<Bytes> {
        private final BodyPipe body;

        private final AtomicReference<Flow.@Nullable Subscription> subscription = new AtomicReference<>();
        private volatile boolean over;

        public Collecting(BodyPipe body) {
            this.body = body;
            body.onCancel(this::cancel);
        }

        @Override
        public void onSubscribe(Flow.Subscription offered) {
            if (!subscription.compareAndSet(null, Objects.requireNonNull(offered, "subscription")) || over) {
                offered.cancel();
            } else {
                ask();
            }
        }

        @Override
        public void onNext(Bytes piece) {
            Objects.requireNonNull(piece, "piece");
            try {
                body.produce(piece).thenRun(this::ask);
            } catch (IllegalStateException tooLong) {
                body.fail(tooLong);
                cancel();
            }
        }

        @Override
        public void onError(Throwable cause) {
            over = true;
            body.fail(Objects.requireNonNull(cause, "cause"));
        }

        @Override
        public void onComplete() {
            over = true;
            try {
                body.finish(Headers.NONE);
            } catch (IllegalStateException tooShort) {
                // The body has failed, and its reader hears of that.
            }
        }

        /** Each request follows the piece of the last. No lock is held, since a publisher may block in it. */
        private void ask() {
            Flow.Subscription present = subscription.get();
            if (present != null && !over) {
                present.request(1);
            }
        }

        /** It may be called beside a request (3.5). */
        private void cancel() {
            boolean open = !over;
            over = true;
            Flow.Subscription present = subscription.get();
            if (present != null && open) {
                present.cancel();
            }
        }
    }
}
