package io.gyre.grpc.internal.call;

import io.grpc.Codec;
import io.grpc.Compressor;
import io.grpc.Decompressor;
import io.grpc.KnownLength;
import io.grpc.Status;
import io.grpc.StreamTracer;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.Headers;
import io.gyre.http.internal.http2.Session;
import io.gyre.http.internal.http2.Stream;
import io.gyre.spi.loop.Environment;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.memory.BufferAccess;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One end of a call. The application's threads work on its {@link Inbox} and {@link Outbox}, under its lock, and then
 * {@link #signal}. The loop answers with {@link #work}, in which all that concerns the stream happens.
 */
public abstract class CallStream extends Stream {
    /** A message up to this size is framed under the lock, beside others. */
    private static final int SMALL_BYTES = 8 * 1024;

    private static final int ROUNDS_PER_TASK = 4;
    private static final long PAUSE_NANOS = 10_000_000;

    /** What a call takes on the heap, with its listener and context. */
    protected static final int OWN_BYTES = 1024;

    // What the loop is doing about it. WANTED means that another round of work is sure to come.
    private static final int IDLE = 0;
    private static final int WORKING = 1;
    private static final int WANTED = 2;

    private static final StreamTracer[] NO_TRACERS = {};
    private static final VarHandle SIGNALS;

    static {
        try {
            SIGNALS = MethodHandles.lookup().findVarHandle(CallStream.class, "signals", int.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("signals", e);
        }
    }

    protected final MemoryBudget budget;
    protected StreamTracer[] tracers = NO_TRACERS;

    // Guarded by the lock.
    protected final Inbox inbox = new Inbox();
    private final Outbox outbox;

    /** How many more messages the application has asked for. */
    protected int demand;

    private boolean outputDropped;
    private @Nullable CompletableFuture<Boolean> room;

    /** What has been written and has not been handed to the connection. It changes only under the lock. */
    private volatile long unsentBytes;

    private volatile int readyBytes = Outbox.SEALED_BYTES;

    private volatile int signals = IDLE;

    // The writer's, and the reader's.
    protected @Nullable Compressor compressor;
    protected boolean compressesMessages = true;
    private int written;
    protected Decompressor decompressor = Codec.Identity.NONE;
    protected int maxMessageBytes;
    private int read;

    // The loop's.
    private long passedBytes;
    private long inputCharge;
    private long workCharge;

    protected CallStream(Session<?> session, int maxMessageBytes) {
        super(session);
        this.maxMessageBytes = maxMessageBytes;
        budget = session.carrier().budget();
        outbox = new Outbox(budget);
    }

    /** For the loop: does whatever follows from the state. */
    protected abstract void work();

    /** With the lock: there is room for output again. */
    protected abstract void onReady();

    /** With the lock: whether even whole messages wait for the peer, and not for the application. */
    protected boolean awaitsEnd() {
        return false;
    }

    // Any thread

    protected final void signal() {
        if (want()) {
            postWork();
        }
    }

    /** Returns whether the caller must see to it that the work is done. */
    private boolean want() {
        return signals != WANTED && (int) SIGNALS.getAndSet(this, WANTED) == IDLE;
    }

    /** The loop has ended, so {@link #work} will not come. */
    protected void onLoopGone() {}

    private void postWork() {
        if (!session.post(this::workOff)) {
            onLoopGone();
        }
    }

    public final void request(int count) {
        if (count <= 0) {
            throw new IllegalArgumentException("the number of messages must be positive, but is " + count);
        }
        boolean unblocks;
        synchronized (this) {
            unblocks = demand == 0 && (inbox.messages() > 0 || inbox.isInsideMessage());
            demand = Math.clamp((long) demand + count, 0, Integer.MAX_VALUE);
        }
        if (unblocks) {
            signal();
        }
    }

    protected final boolean hasRoom() {
        return unsentBytes < readyBytes;
    }

    protected final long unsentBytes() {
        return unsentBytes;
    }

    public final void setOnReadyThreshold(int bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("the threshold must be positive, but is " + bytes);
        }
        readyBytes = bytes;
    }

    public final void setMessageCompression(boolean on) {
        compressesMessages = on;
    }

    /** Frames a message and queues it, for one thread at a time. It closes the stream that it is given. */
    protected final void write(InputStream message, int maxBytes) {
        int number = written++;
        for (StreamTracer tracer : tracers) {
            tracer.outboundMessage(number);
        }
        try (message) {
            int known = message instanceof KnownLength ? message.available() : -1;
            Compressor used = compressesMessages && known != 0 ? compressor : null;
            if (used == null && known >= 0 && known <= Math.min(SMALL_BYTES, maxBytes)) {
                writeSmall(message, known);
                traceSent(number, known, known);
                return;
            }
            int reserved = message.available();
            if (reserve(message, reserved)) {
                try {
                    writeLarge(number, message, used == null ? reserved : 0, used, maxBytes);
                } finally {
                    budget.unshare(message, reserved);
                }
            }
        } catch (IOException e) {
            throw Status.INTERNAL
                    .withDescription("a message cannot be serialised")
                    .withCause(e)
                    .asRuntimeException();
        }
    }

    private void writeSmall(InputStream message, int size) throws IOException {
        boolean first;
        synchronized (this) {
            if (outputDropped) {
                return;
            }
            first = outbox.isEmpty();
            unsentBytes += Inbox.PREFIX_BYTES + Outbox.frame(message, null, outbox.tail(size));
        }
        if (first) {
            signal();
        }
    }

    /** Charges a message before it is serialised. While output overdraws the budget, it waits, or returns false if the call ends. */
    private boolean reserve(Object message, int bytes) {
        boolean onLoop = Thread.currentThread() instanceof LoopThread;
        while (true) {
            synchronized (budget) {
                if (!budget.isOverdrawnByOutput(2L * bytes)
                        || (onLoop && budget.totalBytes() < 2 * budget.limitBytes())) {
                    budget.share(message, bytes);
                    return true;
                }
            }
            if (onLoop || Thread.currentThread().isInterrupted()) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("messages that have yet to be sent have used up maxBufferedBytes")
                        .asRuntimeException();
            }
            synchronized (this) {
                if (outputDropped) {
                    return false;
                }
            }
            Environment.current().park(PAUSE_NANOS);
        }
    }

    private void writeLarge(int number, InputStream message, int size, @Nullable Compressor used, int maxBytes)
            throws IOException {
        var framed = new Buffer();
        BufferAccess.BUFFERS.reserve(framed, size + Inbox.PREFIX_BYTES);
        int plain = Outbox.frame(message, used, framed);
        int wire = framed.size() - Inbox.PREFIX_BYTES;
        if (wire > maxBytes) {
            throw Status.RESOURCE_EXHAUSTED
                    .withDescription("message too large " + wire + " > " + maxBytes)
                    .asRuntimeException();
        }
        synchronized (this) {
            if (outputDropped) {
                return;
            }
            outbox.add(BufferAccess.BUFFERS.surrender(framed));
            unsentBytes += Inbox.PREFIX_BYTES + (long) wire;
        }
        signal();
        traceSent(number, wire, plain);
    }

    private void traceSent(int number, int wireBytes, int plainBytes) {
        for (StreamTracer tracer : tracers) {
            tracer.outboundUncompressedSize(plainBytes);
            tracer.outboundWireSize(wireBytes);
            tracer.outboundMessageSent(number, wireBytes, plainBytes);
        }
    }

    /** Completes when what has been written has gone, or never will. */
    protected final synchronized CompletableFuture<Boolean> room() {
        if (unsentBytes == 0) {
            return CompletableFuture.completedFuture(true);
        }
        room = room != null ? room : new GuardedFuture<>();
        return room;
    }

    /** Makes a message from the inbox ready to be parsed, for one thread at a time. */
    protected final MessageInput unpack(MessageInput wire) {
        int number = read++;
        MessageInput plain = wire.isCompressed() ? wire.inflate(decompressor, maxMessageBytes) : wire;
        for (StreamTracer tracer : tracers) {
            tracer.inboundMessage(number);
            tracer.inboundWireSize(wire.size());
            tracer.inboundUncompressedSize(plain.size());
            tracer.inboundMessageRead(number, wire.size(), wire == plain ? plain.size() : -1);
        }
        return plain;
    }

    // The loop

    /** Does the work now, unless that is under way or on its way. */
    protected final void workNow() {
        if (want()) {
            workOff();
        }
    }

    private void workOff() {
        for (int round = 0; round < ROUNDS_PER_TASK; round++) {
            signals = WORKING;
            work();
            if (signals == WORKING && SIGNALS.compareAndSet(this, WORKING, IDLE)) {
                return;
            }
        }
        postWork();
    }

    /** Passes the outbox to the stream. If {@code ends}, nothing follows. */
    protected final void flush(boolean ends) {
        boolean more = unsentBytes > passedBytes;
        while (more) {
            Bytes data;
            synchronized (this) {
                data = outbox.poll();
                more = !outbox.isEmpty();
            }
            if (data != null) {
                passedBytes += data.size();
                send(data, ends && !more);
            }
        }
        if (ends) {
            finish(Headers.NONE);
        }
        if (passedBytes > 0 && isWritable()) {
            CompletableFuture<Boolean> waiting;
            synchronized (this) {
                boolean wasFull = !hasRoom();
                unsentBytes -= passedBytes;
                if (wasFull && hasRoom()) {
                    onReady();
                }
                waiting = room;
                room = null;
            }
            passedBytes = 0;
            if (waiting != null) {
                waiting.complete(true);
            }
        }
    }

    /** Nothing more will be sent. Any thread may call it. */
    protected final void dropOutput() {
        CompletableFuture<Boolean> waiting;
        synchronized (this) {
            outputDropped = true;
            while (outbox.poll() != null) {}
            unsentBytes = 0;
            waiting = room;
        }
        if (waiting != null) {
            waiting.complete(false);
        }
    }

    /** Brings the charges and the peer's credit up to date. {@code otherBytes} are what else it holds; -1 releases all. */
    protected final void recharge(long otherBytes) {
        long input;
        long all;
        synchronized (this) {
            all = otherBytes < 0 ? 0 : inbox.retainedBytes();
            input = all > 0 && isCollecting() ? all : 0;
        }
        long work = all - input + Math.max(0, otherBytes);
        session.charge(work - workCharge);
        workCharge = work;
        long before = inputCharge;
        inputCharge = input;
        if (input < before) {
            session.onCollected(before - input);
        } else {
            session.keep(input - before);
        }
        credit();
    }

    @Override
    protected void onData(Bytes bytes, boolean last) {
        synchronized (this) {
            inbox.add(bytes, maxMessageBytes);
        }
    }

    @Override
    protected final void onWritable() {
        workNow();
    }

    @Override
    protected final synchronized boolean isCollecting() {
        return isReceiving()
                && inbox.failure() == null
                && (inbox.messages() == 0 ? demand > 0 && inbox.isInsideMessage() : awaitsEnd());
    }

    @Override
    protected final long unreadBytes() {
        synchronized (this) {
            if (!isCollecting()) {
                return inbox.failure() != null || (demand == 0 && session.isShort()) ? UNWANTED : inbox.retainedBytes();
            }
        }
        return mustWaitToCollect() ? UNWANTED : 0;
    }

    @Override
    protected final synchronized boolean awaitsInput() {
        return isReceiving() && ((demand > 0 && inbox.messages() == 0) || awaitsEnd());
    }

    /** A peer that uses manual flow control may pause for hours. */
    @Override
    protected final boolean mayStall() {
        return true;
    }
}
