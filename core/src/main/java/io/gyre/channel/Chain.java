package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.transport.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A connection's live pipeline, and the bottom layer of it, which is the socket. It runs the callbacks and replaces the
 * upper stages. All of it belongs to the connection's loop, except that {@link #upgrade} and {@link #admit} may be
 * called from another thread while reading is paused.
 */
final class Chain extends Layer<Buffer, Payload> {
    private static final ChannelHandler<Buffer, Payload> NOBODY = (_, _) -> {};

    /** The topmost stage, whose {@code next} is the handler. Before the first install there is none. */
    private Layer<?, ?> top = this;

    /** The byte layer above which a chain was installed that has not had {@code onOpen}. */
    private @Nullable Layer<Buffer, Payload> unopened;

    private boolean inCallback;

    /** A callback into the pipeline, given the lowest stage and the socket's channel. */
    @FunctionalInterface
    interface Callback {
        void call(ChannelHandler<Buffer, Payload> first, Chain socket) throws Exception;
    }

    @FunctionalInterface
    private interface Action {
        void run() throws Exception;
    }

    Chain(Link link) {
        this.link = link;
        outbound = link.outbound;
        next = NOBODY;
    }

    @Override
    void accept(Payload message) {
        outbound.add(message);
    }

    @Override
    void onSunk(int size) {
        outbound.noteTail(size);
    }

    @Override
    boolean isByteLayer() {
        return true;
    }

    @Override
    Buffer sink() {
        return link.outbound.queue.tail;
    }

    @Override
    int consumedBytes() {
        return link.inbound.consumedBytes();
    }

    boolean isStraining() {
        return top instanceof Mailbox<?, ?> mailbox && mailbox.isStraining();
    }

    /** Whether an offloaded handler has work left. It may yet pause, so the connection must not end by itself. */
    boolean isOffloadBehind() {
        return top instanceof OffloadStage<?, ?> offloaded && offloaded.unreadBytes() > 0;
    }

    Layer<?, ?> top() {
        return top;
    }

    boolean isTop(Layer<?, ?> layer) {
        return layer == top;
    }

    /** Closes the channel because of bad input, once the handler has dealt with what came before. */
    void failInOrder(BadInputException cause) {
        if (!(top instanceof Stage<?, ?, ?, ?> stage && stage.putsOff(cause)) && !link.isExplainedBy(cause)) {
            link.fail(cause);
        }
    }

    boolean isInCallback() {
        return inCallback;
    }

    /** Runs a callback, and gives what it throws to {@code onError}. A new chain is opened before it hears anything. */
    void fire(Callback callback) {
        inCallback = true;
        link.reactor.running = link;
        open();
        try {
            callback.call(next, this);
        } catch (Throwable thrown) {
            open();
            raise(next, thrown);
        }
        open();
        link.reactor.running = null;
        inCallback = false;
    }

    private void open() {
        for (var base = unopened; base != null; base = unopened) {
            unopened = null;
            ChannelHandler<Buffer, Payload> first = base.next;
            try {
                first.onOpen(base);
                if (link.isDraining() && link.isOpen() && unopened == null) {
                    first.onDrain(base);
                }
            } catch (Throwable thrown) {
                raise(first, thrown);
            }
            if (link.isClosing() && !outbound.isOpen() && !awaitsHandshake()) {
                link.inbound.discard();
            }
        }
    }

    private void raise(ChannelHandler<Buffer, Payload> first, Throwable thrown) {
        if (first instanceof Stage<?, ?, ?, ?> stage) {
            stage.raise(thrown);
        } else {
            link.fail(thrown);
        }
    }

    /** Runs an initializer for the place above the topmost byte layer. The live pipeline does not change. */
    <R extends Ready<?>> R build(ChannelPipeline.Converter<ChannelPipeline<Buffer, Payload>, R> initializer)
            throws Exception {
        Layer<Buffer, Payload> base = base();
        R ready = initializer.convert(new ChannelPipeline<>(base));
        for (Layer<?, ?> layer = ready.top; layer != base; layer = ((Stage<?, ?, ?, ?>) layer).below) {
            if (!(layer instanceof Stage<?, ?, ?, ?> stage) || stage.retired || stage == top) {
                throw new IllegalStateException("an initializer must return the pipeline that it was given");
            }
        }
        return ready;
    }

    /** Makes a built chain the live one. Its {@code onOpen} comes with the next callback, or at the end of the turn. */
    void install(Ready<?> ready) {
        Layer<Buffer, Payload> base = base();
        removeUpperStages();
        top = ready.top;
        for (Layer<?, ?> layer = top; layer != base && layer instanceof Stage<?, ?, ?, ?> s; layer = s.below) {
            s.wire();
            s.onAttach();
        }
        unopened = base;
        link.inbound.repeatEof();
        link.inbound.restart();
    }

    <O> Channel<O> upgrade(Layer<?, ?> caller, Initializer.Typed<O> initializer) {
        checkReplaceable(caller);
        Ready<O> ready;
        try {
            ready = build(initializer::initialize);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new CompletionException("the initializer failed", e);
        }
        retireThen(() -> install(ready));
        return ready.top;
    }

    void admit(Layer<?, ?> caller) {
        Admission admission = link.admission;
        if (admission == null) {
            throw new IllegalStateException(link + " is not being admitted; admit() is for ServerBootstrap.admission");
        }
        checkReplaceable(caller);
        retireThen(admission::admit);
    }

    private void checkReplaceable(Layer<?, ?> caller) {
        if (caller.retired) {
            throw new IllegalStateException("this channel has been replaced; use the one that upgrade returned");
        }
        if (link.isLoop() && link.outbound.isWriting()) {
            throw new IllegalStateException("a channel cannot be upgraded while a message is being encoded");
        }
        if (!caller.isBetweenMessages()) {
            throw new IllegalStateException(
                    "messages past the current one may already be decoded; call upgrade or admit inside one"
                            + " of the channel's callbacks, or call pauseReading() there first. Offloaded or blocking code needs"
                            + " an Offload that is set to noReadAhead()");
        }
    }

    private void retireThen(Runnable replace) {
        // Writes that are already in the outbox still go through, since they were made before.
        for (Layer<?, ?> layer = top; !layer.isByteLayer(); layer = ((Stage<?, ?, ?, ?>) layer).below) {
            layer.retired = true;
        }
        link.perform(replace);
    }

    /** Takes out all stages above the topmost byte layer, after they have written what they held. */
    void removeUpperStages() {
        if (top.isByteLayer()) {
            return;
        }
        Outbox outbox = link.outboxIfAny();
        if (outbox != null) {
            outbox.unsubscribeAll();
        }
        link.outbound.runHooks(Chain::flushStages);
        Layer<Buffer, Payload> base = base();
        List<Stage<?, ?, ?, ?>> removed = new ArrayList<>();
        for (; !top.isByteLayer() && top instanceof Stage<?, ?, ?, ?> stage; top = stage.below) {
            removed.add(stage);
            stage.removed = true;
            stage.retired = true;
            stage.cancelAlarm();
            if (stage.heldBytes > 0) {
                stage.holdOutput(0);
                link.outbound.noteLoss();
                link.failNow(new IllegalStateException(
                        "the channel was upgraded, but " + stage.getClass().getName() + " still held output"));
            }
            link.inbound.pause(stage, false);
            if (stage.hasUndelivered()) {
                link.failNow(Parking.decodedPastUpgrade(stage));
            }
            stage.onDetach();
        }
        link.inbound.pause(base, false);
        base.next = NOBODY;
        link.reactor.submit(() -> removed.forEach(stage -> tell("onRemove", stage::onRemove)));
    }

    /** As {@link #removeUpperStages}, but if the connection ends before it has a new handler, the old one is told. */
    void removeUpperStagesForNow() {
        Layer<?, ?> departing = top instanceof Mailbox<?, ?> mailbox ? mailbox.below : top;
        removeUpperStages();
        base().next = new ChannelHandler<>() {
            @Override
            public void onRead(Channel<Payload> channel, Buffer unread) {}

            @Override
            public void onClose(Channel<Payload> channel, CloseReason reason) {
                tellClosed(departing, reason);
            }
        };
    }

    @SuppressWarnings("unchecked") // that is what a byte layer is
    Layer<Buffer, Payload> base() {
        Layer<?, ?> layer = top;
        while (!layer.isByteLayer()) {
            layer = ((Stage<?, ?, ?, ?>) layer).below;
        }
        return (Layer<Buffer, Payload>) layer;
    }

    /** Whether a stage above the topmost byte layer holds output back. */
    boolean holdsMessages() {
        for (Layer<?, ?> layer = top; !layer.isByteLayer() && layer instanceof Stage<?, ?, ?, ?> s; layer = s.below) {
            if (s.heldBytes > 0) {
                return true;
            }
        }
        return false;
    }

    boolean canGoOn() {
        return stages().stream().anyMatch(Stage::canGoOn);
    }

    /**
     * Whether output waits for a handshake, so that neither a close nor full output may stop the reading for that. A
     * chain that has yet to be opened may begin one.
     */
    boolean awaitsHandshake() {
        return link.outbound.heldBytes > 0
                && (unopened != null
                        || sum(stage -> stage instanceof ByteStage bytes && bytes.isHandshaking() ? 1 : 0) > 0);
    }

    void flushStages() throws Exception {
        for (Layer<?, ?> layer = top; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            flush(stage, false);
        }
    }

    /** Flushes, and tells each stage that output is ending once no stage above it holds any. */
    void endStages() throws Exception {
        boolean last = true;
        for (Layer<?, ?> layer = top; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            flush(stage, last && !stage.outputEnded);
            last &= stage.heldBytes == 0;
        }
    }

    private static <O> void flush(Stage<?, O, ?, ?> stage, boolean last) throws Exception {
        stage.onFlush(stage.below);
        if (last && !stage.isUnfinished()) {
            stage.outputEnded = true;
            stage.onOutputEnd(stage.below);
            if (stage.heldBytes > 0) {
                stage.onFlush(stage.below);
            }
        }
    }

    /** Delivers what the stages held while reading was halted, the highest one's first, since that came first. */
    void resumeStages() throws Exception {
        for (Layer<?, ?> layer = top; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            if (stage.parking != null) {
                stage.parking.replay();
            }
            if (link.inbound.halted) {
                return;
            }
            stage.onResume();
        }
    }

    void endTurn() {
        if (top instanceof Stage<?, ?, ?, ?> stage) {
            stage.onTurnEnd();
        }
    }

    void attachStages() {
        for (Layer<?, ?> layer = top; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            stage.onAttach();
        }
    }

    long unreadBytes() {
        return sum(Stage::unreadBytes);
    }

    long sum(ToLongFunction<Stage<?, ?, ?, ?>> measure) {
        long bytes = 0;
        for (Layer<?, ?> layer = top; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            bytes += measure.applyAsLong(stage);
        }
        return bytes;
    }

    /** The stages, from the socket up. */
    List<Stage<?, ?, ?, ?>> stages() {
        List<Stage<?, ?, ?, ?>> stages = new ArrayList<>(4);
        for (Layer<?, ?> layer = top; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            stages.add(stage);
        }
        return stages.reversed();
    }

    /** Tells every stage and then the handler, whatever the others throw. */
    void closeAll(CloseReason reason) {
        fire((_, _) -> {});
        tellClosed(this, reason);
        for (Layer<?, ?> layer = this; layer.next instanceof Stage<?, ?, ?, ?> stage; layer = stage) {
            stage.cancelAlarm();
            stage.parking = null;
            stage.onDetach();
            tellClosed(stage, reason);
        }
    }

    private <O> void tellClosed(Layer<?, O> layer, CloseReason reason) {
        tell("onClose", () -> layer.next.onClose(layer, reason));
    }

    private void tell(String callback, Action action) {
        try {
            action.run();
        } catch (Throwable thrown) {
            Log.warn(callback + " threw on " + link, thrown);
        }
    }
}
