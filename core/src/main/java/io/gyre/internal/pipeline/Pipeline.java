package io.gyre.internal.pipeline;

import static io.gyre.internal.pipeline.StageAccess.STAGES;
import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Stage;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.Reactor;
import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.stream.Relay;
import io.gyre.spi.transport.Stream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A channel's live stages and its input. It runs their callbacks, delivers as far as the gate allows, and replaces the
 * upper stages in an upgrade. It belongs to the loop, except for {@link #build} and {@link #retireUpperStages}.
 */
public final class Pipeline {
    /** How much to read in a pause. A short one then costs no system call, and on any transport a reset is noticed. */
    private static final int READ_AHEAD_BYTES = 16 * 1024;

    /** From this size, the room in a buffer is worth filling ahead of other channels. */
    private static final int LARGE_INPUT_BYTES = 32 * 1024;

    private static final int INFLATED_BYTES_PER_TURN = 128 * 1024;

    private static final ChannelHandler<Buffer, Payload> NOBODY = (_, _) -> {};

    /** It captures nothing, so that a read allocates nothing. */
    private static final Callback OFFER_INPUT =
            (first, channel) -> first.onRead(channel, ((IoLayer) channel).core().pipeline().input);

    private enum Input {
        OPEN,
        /** The peer's EOF has come, and waits behind the rest of the input. */
        EOF_WAITING,
        EOF_DELIVERED,
        /** The connection failed. What came before may still wait to be delivered. */
        FAILED
    }

    /** A callback into the pipeline, given the lowest stage and the channel below that. */
    @FunctionalInterface
    public interface Callback {
        void call(ChannelHandler<Buffer, Payload> first, Channel<Payload> bottom) throws Exception;
    }

    private final IoLayer bottom;
    private final ReadGate gate = new ReadGate();
    private final Buffer input = new Buffer();

    /** The topmost stage, whose next handler is the user's. Before the first install there is none. */
    private @Nullable StageLayer<?, ?, ?, ?> top;

    private Input inputState = Input.OPEN;

    /** The bytes that have been received, and those that stages have added by inflating; both modulo 2^32. */
    private int receivedBytes;

    private int inflatedBytes;

    /** The depth of the byte layer above which stages were installed that have not had {@code onOpen}, or -1. */
    private byte unopenedDepth = -1;

    private boolean inCallback;
    private boolean reading;
    private boolean draining;

    /** Whether a stage has ended the input, because the peer said so in its protocol. */
    private boolean heardGoodbye;

    /** Whether input has been thrown away, so that no stage could make sense of the rest. */
    private boolean skipped;

    Pipeline(IoLayer bottom) {
        this.bottom = bottom;
        bottom.setNext(NOBODY);
    }

    ReadGate gate() {
        return gate;
    }

    @Nullable
    StageLayer<?, ?, ?, ?> top() {
        return top;
    }

    @Nullable
    Dispatcher dispatcher() {
        return top == null ? null : top.dispatcher();
    }

    /** The topmost byte layer. */
    @SuppressWarnings("unchecked") // that is what a byte layer is
    Layer<Buffer, Payload> base() {
        var layer = top;
        while (layer != null && !layer.isByteLayer()) {
            layer = layer.lower();
        }
        return layer == null ? bottom : (Layer<Buffer, Payload>) layer;
    }

    // Callbacks

    boolean isInCallback() {
        return inCallback;
    }

    /** Whether the callback that runs was caused by input. */
    boolean isReading() {
        return reading;
    }

    boolean isDraining() {
        return draining;
    }

    /** Runs a callback, and gives what it throws to {@code onError}. New stages are opened before they hear anything. */
    public void fire(Callback callback) {
        Reactor reactor = bottom.core().reactor();
        inCallback = true;
        reactor.running = bottom.core();
        try {
            openNewStages();
            try {
                callback.call(bottom.next(), bottom);
            } catch (Throwable thrown) {
                openNewStages();
                raise(bottom, thrown);
            }
            openNewStages();
        } finally {
            reactor.running = null;
            inCallback = false;
        }
    }

    /** Gives new stages their {@code onOpen}, if they have yet to have it. */
    void open() {
        if (unopenedDepth >= 0) {
            fire((_, _) -> {});
        }
    }

    @SuppressWarnings("unchecked") // stages are installed on a byte layer
    private void openNewStages() {
        while (unopenedDepth >= 0) {
            var base = unopenedDepth == 0 ? bottom : (Layer<Buffer, Payload>) stages().get(unopenedDepth - 1);
            ChannelHandler<Buffer, Payload> first = base.next();
            unopenedDepth = -1;
            try {
                first.onOpen(base.channel());
                if (draining && base.isOpen() && unopenedDepth < 0) {
                    first.onDrain(base.channel());
                }
            } catch (Throwable thrown) {
                raise(base, thrown);
            }
        }
    }

    private static void raise(Layer<Buffer, Payload> base, Throwable thrown) {
        if (base.next() instanceof Stage<?, ?, ?, ?> first) {
            STAGES.layerOf(first).raise(thrown);
        } else {
            base.core().fail(thrown);
        }
    }

    /** Notes that the channel is being drained, and returns whether that is news. */
    boolean beginDrain() {
        open();
        boolean first = !draining;
        draining = true;
        return first;
    }

    /** Tells every stage that the connection is lost. */
    void tellLost() {
        fire((_, _) -> {
            for (var layer : stages()) {
                layer.call(StageAccess.Hook.LOST);
            }
        });
    }

    /** Tells every stage and then the handler, whatever the others throw. */
    void tellClosed(CloseReason reason) {
        open();
        tellClosed(bottom, reason);
        for (var layer : stages()) {
            layer.cancelAlarm();
            tellClosed(layer, reason);
        }
    }

    private static <O> void tellClosed(Layer<?, O> layer, CloseReason reason) {
        try {
            layer.next().onClose(layer.channel(), reason);
        } catch (Throwable thrown) {
            Log.warn("onClose threw on " + layer, thrown);
        }
    }

    // Input

    public boolean isDiscarding() {
        return gate.has(ReadGate.Reason.CLOSING);
    }

    /** Whether any stage would be given input now. */
    boolean takesInput() {
        return !gate.isPaused() || gate.depthFor(depthNeedingInput()) > 0;
    }

    /** How much to read. */
    int wantedBytes(boolean memoryIsTight) {
        if (inputState != Input.OPEN || gate.has(ReadGate.Reason.MEMORY)) {
            return 0;
        } else if (takesInput()) {
            return gate.windowBytes();
        } else if (isDiscarding()) {
            return Stream.MAX_WINDOW_BYTES;
        }
        int most = memoryIsTight ? ReadGate.MIN_WINDOW_BYTES : READ_AHEAD_BYTES;
        return Math.max(0, most - input.size());
    }

    /** Takes received bytes. {@link #deliver} follows, before their memory changes. */
    void receive(ByteBuffer memory, int offset, int length) {
        if (inputState == Input.OPEN) {
            receivedBytes += length;
            BUFFERS.lend(input, memory, offset, length);
        }
    }

    /** Delivers what a read, a resume, an upgrade or the peer's EOF has made deliverable. */
    void deliver(long nowNanos) {
        try {
            if (!gate.isOpen()) {
                open();
                if (!gate.reopen(gate.isPaused() ? depthNeedingInput() : 0, nowNanos)) {
                    return;
                }
                read((_, _) -> resumeStages());
            }
            if (gate.passes(0) && !input.isEmpty()) {
                read(OFFER_INPUT);
            }
            if (inputState == Input.EOF_WAITING && (gate.isOpen() || (gate.passes(0) && isHandshaking()))) {
                inputState = Input.EOF_DELIVERED;
                read(ChannelHandler::onEof);
            }
        } finally {
            if (isDiscarding() && !input.isEmpty() && depthNeedingInput() == 0) {
                skipped = true;
                input.clear();
            }
            BUFFERS.trim(input);
        }
    }

    /** The lowest stage or handler that looks at bytes, if that is a relay. */
    @Nullable
    Relay relay() {
        Object first = bottom.next();
        while ((first instanceof Transparent || first instanceof RawStage)
                && first instanceof Stage<?, ?, ?, ?> stage) {
            first = STAGES.layerOf(stage).next();
        }
        return first instanceof Relay relay && unopenedDepth < 0 ? relay : null;
    }

    /** The bytes may have ended a message, so a read of no more follows. */
    void tellRelayed(Relay relay, int count) {
        relay.onRelayed(count);
        read(OFFER_INPUT);
    }

    private void read(Callback callback) {
        reading = true;
        fire(callback);
        reading = false;
    }

    /** The highest stage's input first, since that came first. */
    private void resumeStages() throws Exception {
        for (var layer = top; layer != null && gate.passes(0); layer = layer.lower()) {
            layer.resume();
        }
    }

    /** The depth of the highest stage that needs its input in spite of a pause, and that no layer below has paused. */
    private int depthNeedingInput() {
        int depth = 0;
        for (var layer = top; layer != null && !skipped; layer = layer.lower()) {
            depth = layer.isPaused() ? 0 : depth;
            depth = depth == 0 && STAGES.needsInput(layer.channel()) ? layer.depth() : depth;
        }
        return bottom.isPaused() ? 0 : depth;
    }

    private boolean isHandshaking() {
        return stages().stream().anyMatch(layer -> layer instanceof ByteLayer bytes && bytes.isHandshaking());
    }

    /** Takes nothing more in. EOF follows what has come. */
    void endInput(boolean byGoodbye) {
        heardGoodbye |= byGoodbye;
        if (inputState == Input.OPEN) {
            inputState = Input.EOF_WAITING;
            gate.shut();
        }
    }

    /** The connection is lost, so an EOF that has come, or that {@code now} does, is not the peer's choice. */
    void failInput(boolean now) {
        inputState = now || inputState != Input.OPEN ? Input.FAILED : inputState;
    }

    public boolean hasInputEnded() {
        return inputState != Input.OPEN;
    }

    boolean hasDeliveredEof() {
        return inputState == Input.EOF_DELIVERED;
    }

    boolean heardGoodbye() {
        return heardGoodbye;
    }

    /** Whether received bytes wait for the lowest stage. */
    boolean hasInput() {
        return !input.isEmpty();
    }

    boolean hasUndelivered() {
        return !input.isEmpty() || sum(layer -> layer.hasUndelivered() ? 1 : 0) > 0;
    }

    /** How many bytes the stages above the topmost byte layer have made messages of, modulo 2^32. */
    int decodedBytes() {
        return inflatedBytes
                + (base() instanceof ByteLayer bytes ? bytes.consumedBytes() : receivedBytes - input.size());
    }

    /** Returns whether that has used up a turn's share. */
    boolean noteInflated(int bytes) {
        int share = inflatedBytes & (INFLATED_BYTES_PER_TURN - 1);
        inflatedBytes += bytes;
        return bytes >= INFLATED_BYTES_PER_TURN - share;
    }

    /** The memory that input takes. */
    long keptBytes() {
        return input.capacity() + sum(StageLayer::keptBytes);
    }

    /** As {@link #keptBytes}, without the buffers' room. */
    long unreadBytes() {
        return input.size()
                + sum(layer ->
                        layer instanceof ByteLayer bytes ? bytes.decoded().size() : layer.keptBytes());
    }

    /** Whether a buffer is that of the topmost byte layer, so that what a stage leaves in it is offered again. */
    public boolean offersAgain(Buffer buffer) {
        return buffer == gathered();
    }

    private Buffer gathered() {
        return base() instanceof ByteLayer bytes ? bytes.decoded() : input;
    }

    /** How much more of the message that is being read fits in the memory that it has. */
    long spareBytes() {
        long spare = sum(layer -> STAGES.spareBytes(layer.channel()));
        Buffer gathered = gathered();
        return spare > 0 || gathered.size() < LARGE_INPUT_BYTES ? spare : gathered.capacity() - gathered.size();
    }

    // Output

    /** Has the stages write what they hold. If {@code ending}, returns whether they have all written their last. */
    boolean flush(boolean ending) throws Exception {
        boolean ended = ending;
        for (var layer = top; layer != null; layer = layer.lower()) {
            ended &= layer.flush(ended);
        }
        return ended;
    }

    long sum(ToLongFunction<StageLayer<?, ?, ?, ?>> measure) {
        long sum = 0;
        for (var layer = top; layer != null; layer = layer.lower()) {
            sum += measure.applyAsLong(layer);
        }
        return sum;
    }

    // Changing the stages

    /** Runs an initializer for the place above the topmost byte layer. The live pipeline does not change. */
    <R extends Ready<?>> R build(ChannelPipeline.Converter<ChannelPipeline<Buffer, Payload>, R> initializer)
            throws Exception {
        Layer<Buffer, Payload> base = base();
        R ready = initializer.convert(STAGES.pipelineOn(base));
        for (Layer<?, ?> layer = STAGES.topOf((Ready<?>) ready);
                layer != base;
                layer = ((StageLayer<?, ?, ?, ?>) layer).below()) {
            if (layer == top || layer.isRetired() || !(layer instanceof StageLayer)) {
                throw new IllegalStateException("an initializer must return the pipeline that it was given");
            }
        }
        return ready;
    }

    /** Makes built stages the live ones, after {@link #removeUpperStages}. Their {@code onOpen} comes with the next callback. */
    void install(Ready<?> ready) {
        int depth = base().depth();
        top = STAGES.topOf(ready);
        for (var layer = top; layer != null && layer.depth() > depth; layer = layer.lower()) {
            layer.attach();
        }
        Dispatcher dispatcher = dispatcher();
        if (dispatcher != null) {
            dispatcher.onInstalled();
        }
        unopenedDepth = (byte) depth;
        inputState = inputState == Input.EOF_DELIVERED ? Input.EOF_WAITING : inputState;
        gate.shut();
    }

    void retireUpperStages() {
        for (var layer = top; layer != null && !layer.isByteLayer(); layer = layer.lower()) {
            layer.retire();
        }
    }

    boolean hasUpperStages() {
        return top != null && !top.isByteLayer();
    }

    /** Takes out the stages above the topmost byte layer. If the channel ends before it has new ones, their handler is told. */
    void removeUpperStages() {
        var departing = Objects.requireNonNull(
                dispatcher() == null ? top : Objects.requireNonNull(top).below());
        List<StageLayer<?, ?, ?, ?>> removed = new ArrayList<>();
        for (; top != null && !top.isByteLayer(); top = top.lower()) {
            removed.add(top);
            top.remove();
        }
        base().setPaused(false);
        base().setNext(new ChannelHandler<>() {
            @Override
            public void onRead(Channel<Payload> channel, Buffer unread) {}

            @Override
            public void onClose(Channel<Payload> channel, CloseReason reason) {
                tellClosed(departing, reason);
            }
        });
        bottom.core()
                .reactor()
                .submit(() -> removed.forEach(layer -> {
                    try {
                        layer.call(StageAccess.Hook.REMOVE);
                    } catch (Throwable thrown) {
                        Log.warn("onRemove threw on " + layer, thrown);
                    }
                }));
    }

    void attach(ArrayPool pool) {
        BUFFERS.bind(input, pool);
        for (var layer = top; layer != null; layer = layer.lower()) {
            layer.attach();
        }
    }

    void detach(boolean forGood) {
        BUFFERS.bind(forGood ? input.clear() : input, null);
        for (var layer = top; layer != null; layer = layer.lower()) {
            layer.detach();
        }
    }

    /** The stages, from the bottom up. */
    private List<StageLayer<?, ?, ?, ?>> stages() {
        List<StageLayer<?, ?, ?, ?>> stages = new ArrayList<>(4);
        for (var layer = top; layer != null; layer = layer.lower()) {
            stages.add(layer);
        }
        return stages.reversed();
    }
}
