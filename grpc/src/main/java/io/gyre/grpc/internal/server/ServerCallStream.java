package io.gyre.grpc.internal.server;

import io.grpc.Attributes;
import io.grpc.Codec;
import io.grpc.Compressor;
import io.grpc.Context;
import io.grpc.Decompressor;
import io.grpc.InternalMetadata;
import io.grpc.InternalStatus;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.StreamTracer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Offload;
import io.gyre.grpc.internal.call.CallStream;
import io.gyre.grpc.internal.call.MessageInput;
import io.gyre.grpc.internal.call.MetadataFields;
import io.gyre.grpc.internal.call.MetadataReader;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.internal.http2.ErrorCode;
import io.gyre.http.internal.http2.Frame;
import io.gyre.http.internal.http2.Http2ServerSession;
import io.gyre.http.internal.http2.StreamService;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Fields;
import io.gyre.spi.memory.MemoryBudget;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A server's end of a call: it turns the stream's events into callbacks, one at a time and in order, and sends what the
 * application has given it. {@link AcceptedCall} is what that sees of it.
 */
final class ServerCallStream extends CallStream implements StreamService.Accepted {
    private static final System.Logger LOGGER = System.getLogger("io.gyre");
    private static final Headers OK = Headers.of("grpc-status", "0");
    private static final Set<String> RESERVED_IN_TRAILERS = Set.of("content-type", "te");

    /** So much may be taken from the inbox before the loop hears of it, and gives the peer credit. */
    private static final int CREDIT_BYTES = 32 * 1024;

    /** A client cancels at its own deadline, and can say more about that than this status would. */
    private static final Duration DEADLINE_GRACE = Duration.ofMillis(250);

    private static final Status LATE = Status.DEADLINE_EXCEEDED.withDescription("the call's deadline has passed");

    private enum Callback {
        START,
        READY,
        MESSAGE,
        HALF_CLOSE,
        EVENT,
        COMPLETE,
        CANCEL
    }

    final Mount mount;
    final Request request;
    final Attributes attributes;
    private final Http2ServerSession server;
    private final MetadataReader reader;

    @SuppressWarnings("NullAway.Init") // set before any callback
    private Context.CancellableContext context;

    private Metadata metadata;

    // The callbacks'.
    private @Nullable ServerMethodDefinition<?, ?> method;
    private @Nullable AcceptedCall<?, ?> call;
    private @Nullable MessageInput message;
    private @Nullable Object event;
    private int uncreditedBytes;

    /** What the application holds of its last message. It is charged by whichever thread has that. */
    private long lentBytes;

    private volatile @Nullable Executor executor;
    private volatile boolean cancelled;

    // Guarded by the lock.
    private @Nullable Headers head;
    private @Nullable Headers trailers;
    private @Nullable Status status;
    private @Nullable ArrayDeque<Object> events;

    /** The last callback, once that is known. */
    private @Nullable Callback last;

    private boolean takesOneMessage;
    private boolean begun;
    private boolean readyDue = true;
    private boolean halfClosed;
    private boolean broken;
    private boolean over;

    // The loop's.
    private boolean started;
    private boolean running;
    private boolean refused;
    private boolean headSent;

    ServerCallStream(ServerConnection connection, Request request) {
        super(connection.session, connection.mount.services.maxMessageBytes());
        mount = connection.mount;
        server = connection.session;
        reader = connection.reader;
        attributes = connection.attributes();
        this.request = request;
        executor = mount.services.executor();
        metadata = new Metadata();
    }

    // The loop

    @Override
    public void open() {
        if (!isReceiving()) {
            inbox.end();
        }
        recharge(heldBytes());
        server.enqueue(this);
        String timeout = null;
        try {
            metadata = reader.read(request.headers());
            timeout = metadata.get(MetadataFields.TIMEOUT_KEY);
            Context base = trace();
            context = timeout == null
                    ? base.withCancellation()
                    : base.withDeadlineAfter(
                            MetadataFields.parseTimeoutNanos(timeout),
                            TimeUnit.NANOSECONDS,
                            server.loop().asScheduledExecutor());
            decompressor = decompressorFor(metadata.get(MetadataFields.ENCODING_KEY));
        } catch (RuntimeException e) {
            context = context != null ? context : mount.root.withCancellation();
            fail(e instanceof StatusRuntimeException refusal ? refusal.getStatus() : blame(e));
        }
        if (timeout != null) {
            context.addListener(
                    ended -> {
                        if (ended.cancellationCause() instanceof TimeoutException) {
                            server.loop().schedule(() -> fail(LATE), DEADLINE_GRACE);
                        }
                    },
                    Runnable::run);
        }
    }

    private Context trace() {
        Context base = mount.root;
        List<ServerStreamTracer.Factory> factories = mount.services.tracers();
        if (!factories.isEmpty()) {
            String name = request.target().substring(1);
            tracers = factories.stream()
                    .map(factory -> factory.newServerStreamTracer(name, metadata))
                    .toArray(StreamTracer[]::new);
            for (StreamTracer tracer : tracers) {
                base = ((ServerStreamTracer) tracer).filterContext(base);
            }
        }
        return base;
    }

    private Decompressor decompressorFor(@Nullable String encoding) {
        Decompressor found = encoding == null
                ? Codec.Identity.NONE
                : mount.services.decompressors().lookupDecompressor(encoding);
        if (found == null) {
            throw Status.UNIMPLEMENTED
                    .withDescription("Can't find decompressor for " + encoding)
                    .asRuntimeException();
        }
        return found;
    }

    @Override
    public void start() {
        started = true;
        workNow();
    }

    @Override
    public boolean isStarted() {
        return started;
    }

    @Override
    protected void onData(Bytes bytes, boolean ends) {
        super.onData(bytes, ends);
        if (!ends) {
            onInput();
        }
    }

    private void onInput() {
        if (started) {
            workNow();
        } else {
            recharge(heldBytes());
        }
    }

    @Override
    protected void onEnd(Headers ignored) {
        synchronized (this) {
            inbox.end();
        }
        onInput();
    }

    @Override
    protected void work() {
        sendOutput();
        boolean due;
        synchronized (this) {
            due = !running && (started || last != null) && peek() != null;
        }
        if (due) {
            dispatch();
        }
        recharge(!running && over && isClosed() ? -1 : heldBytes());
    }

    private long heldBytes() {
        return OWN_BYTES + 2L * Fields.retainedBytes(request.headers(), null);
    }

    private void sendOutput() {
        if (!isSending() && !(broken && !isClosed())) {
            return;
        }
        Headers first;
        Headers end;
        boolean breaks;
        synchronized (this) {
            first = head;
            end = trailers;
            breaks = broken;
        }
        if (breaks && (!isWritable() || unsentBytes() > AcceptedCall.MODEST_BYTES)) {
            // The status would wait behind messages that the client is not taking.
            reset(
                    status != null && status.getCode() == Status.Code.RESOURCE_EXHAUSTED
                            ? ErrorCode.ENHANCE_YOUR_CALM
                            : ErrorCode.CANCEL,
                    null);
            return;
        }
        if (!headSent && (first != null || end != null)) {
            headSent = true;
            server.onAnswered();
            Headers fields = first != null ? first : Fields.concat(mount.head, Objects.requireNonNull(end));
            sendHead(
                    new Frame.ResponseHead(id(), 200, fields, Headers.NONE, Body.UNKNOWN, first == null),
                    first == null);
        }
        if (first != null) {
            flush(false);
            if (end != null) {
                finish(end);
            }
        }
    }

    private void dispatch() {
        Executor on = executor;
        running = true;
        if (refused) {
            Offload.virtualThreads().executor().execute(() -> {
                runCallbacks();
                server.post(() -> {
                    running = false;
                    workNow();
                });
            });
            return;
        }
        if (on == null) {
            runCallbacks();
            running = false;
            sendOutput();
            return;
        }
        server.run(on, 0, this::runCallbacks).whenComplete((_, refusal) -> {
            running = false;
            if (refusal == null) {
                workNow();
            } else {
                // All that is left to do is to tell the application, and that must not be refused again.
                fail(Status.UNAVAILABLE.withDescription("the server is too busy"));
                refused = true;
            }
        });
    }

    @Override
    protected void onSent() {
        end(broken ? Callback.CANCEL : Callback.COMPLETE, null);
        if (isReceiving()) {
            reset(ErrorCode.NO_ERROR, null);
        }
    }

    @Override
    protected void onClosed(@Nullable Throwable failure) {
        server.dequeue(this);
        end(Callback.CANCEL, failure);
        workNow();
    }

    private void end(Callback how, @Nullable Throwable failure) {
        Status told;
        boolean cancels;
        synchronized (this) {
            if (last != null) {
                return;
            }
            last = how;
            cancels = how == Callback.CANCEL && !over;
            inbox.clear();
            told = status != null && failure == null
                    ? status
                    : Status.CANCELLED.withDescription("the client has gone").withCause(failure);
        }
        dropOutput();
        for (StreamTracer tracer : tracers) {
            tracer.streamClosed(told);
        }
        if (cancels) {
            cancelled = true;
            // A handler may be waiting for this, so it cannot wait its turn behind that.
            Runnable cancel = () -> context.cancel(
                    InternalStatus.asRuntimeExceptionWithoutStacktrace(told.isOk() ? Status.CANCELLED : told, null));
            (executor == null
                            ? (Executor) Runnable::run
                            : Offload.virtualThreads().executor())
                    .execute(cancel);
        }
    }

    @Override
    protected void onReady() {
        readyDue = true;
    }

    /** A handler would keep the one message until the end anyway, and no longer at the client's expense. */
    @Override
    protected boolean awaitsEnd() {
        return takesOneMessage && !inbox.hasEnded() && inbox.messages() == 1 && !inbox.isInsideMessage();
    }

    // The callbacks, on the executor

    /** With the lock: the callback that is due, if any. */
    private @Nullable Callback peek() {
        if (over || last != null) {
            return over ? null : last;
        } else if (trailers != null) {
            // What is left is as good as sent, so the executor need not be called upon once more.
            return halfClosed && !broken && hasRoom() ? Callback.COMPLETE : null;
        } else if (!begun) {
            return Callback.START;
        } else if (events != null && !events.isEmpty()) {
            return Callback.EVENT;
        } else if (readyDue) {
            return Callback.READY;
        } else if (inbox.messages() > 0) {
            return demand > 0 && !awaitsEnd() ? Callback.MESSAGE : null;
        }
        return inbox.failure() != null || (inbox.hasEnded() && !halfClosed) ? Callback.HALF_CLOSE : null;
    }

    private synchronized @Nullable Callback poll() {
        Callback next = peek();
        switch (next) {
            case START -> begun = true;
            case READY -> readyDue = false;
            case HALF_CLOSE -> halfClosed = true;
            case EVENT -> event = Objects.requireNonNull(events).remove();
            case MESSAGE -> {
                demand--;
                message = inbox.poll();
            }
            case COMPLETE, CANCEL -> over = true;
            case null -> {}
        }
        return next;
    }

    /** Returns when none is due, or the call has been given another executor. */
    private boolean runCallbacks() {
        Executor on = executor;
        Context before = context.attach();
        try {
            for (Callback next; on == executor && (next = poll()) != null; ) {
                try {
                    run(next);
                } catch (RuntimeException | Error e) {
                    fail(blame(e));
                }
            }
        } finally {
            context.detach(before);
        }
        return true;
    }

    private void run(Callback callback) {
        switch (callback) {
            case START -> begin();
            case MESSAGE -> deliver();
            case COMPLETE, CANCEL -> {
                try {
                    lend(0);
                    if (callback == Callback.CANCEL) {
                        context.cancel(InternalStatus.asRuntimeExceptionWithoutStacktrace(Status.CANCELLED, null));
                    }
                    if (call != null) {
                        call.onEnd(callback == Callback.COMPLETE);
                    }
                } finally {
                    context.cancel(null);
                }
            }
            case READY -> listener().onReady();
            case EVENT -> listener().onEvent(event);
            case HALF_CLOSE -> {
                Status failure;
                synchronized (this) {
                    failure = inbox.failure();
                }
                if (failure != null) {
                    fail(failure);
                } else {
                    listener().onHalfClose();
                }
            }
        }
    }

    private ServerCall.Listener<?> listener() {
        return Objects.requireNonNull(call).listener();
    }

    private void begin() {
        if (method == null && !findMethod()) {
            return;
        }
        AcceptedCall<?, ?> accepted = Objects.requireNonNull(call);
        Executor own = mount.services.callExecutors() == null || accepted.isPlaced()
                ? null
                : accepted.place(mount.services.callExecutors(), metadata);
        synchronized (this) {
            begun = own == null;
            takesOneMessage = accepted.getMethodDescriptor().getType().clientSendsOneMessage();
        }
        if (own != null) {
            executor = own;
            signal();
        } else {
            accepted.start(metadata);
        }
    }

    private boolean findMethod() {
        Services services = mount.services;
        String path = request.target();
        ServerMethodDefinition<?, ?> found = services.methods().get(path);
        if (found == null && services.fallback() != null) {
            found = services.fallback().lookupMethod(path.substring(1), request.host());
        }
        if (found == null) {
            close(Status.UNIMPLEMENTED.withDescription("Method not found: " + path.substring(1)), new Metadata());
            return false;
        }
        method = found;
        for (StreamTracer tracer : tracers) {
            ((ServerStreamTracer) tracer).serverCallStarted(new AcceptedCall<>(this, found).info());
        }
        call = new AcceptedCall<>(this, services.wrap(found));
        return true;
    }

    private void deliver() {
        MessageInput wire = Objects.requireNonNull(message);
        message = null;
        MessageInput plain;
        try {
            if (wire.isCompressed() && budget.totalBytes() > budget.eighths(10)) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("the server has no memory to decompress a message")
                        .asRuntimeException();
            }
            plain = unpack(wire);
        } catch (StatusRuntimeException refusal) {
            fail(refusal.getStatus());
            return;
        }
        lend(plain.size());
        uncreditedBytes += wire.size() + 1;
        if (uncreditedBytes >= CREDIT_BYTES) {
            uncreditedBytes = 0;
            signal();
        }
        Objects.requireNonNull(call).onMessage(plain);
        if (!takesOneMessage) {
            lend(0);
        }
    }

    private void lend(long bytes) {
        long charged = bytes > OWN_BYTES ? bytes : 0;
        if (charged != lentBytes) {
            budget.charge(charged - lentBytes);
            lentBytes = charged;
        }
    }

    private Status blame(Throwable thrown) {
        if (cancelled) {
            LOGGER.log(Level.DEBUG, () -> "A callback failed on the cancelled call " + request, thrown);
        } else {
            LOGGER.log(Level.WARNING, "A callback failed on " + request + " from " + request.connection(), thrown);
        }
        return Status.UNKNOWN
                .withDescription("Application error processing RPC")
                .withCause(thrown);
    }

    // Any thread

    boolean isCancelled() {
        return cancelled;
    }

    boolean isReady() {
        return hasRoom() && !cancelled;
    }

    MemoryBudget budget() {
        return budget;
    }

    long backlogBytes() {
        return unsentBytes();
    }

    CompletableFuture<Boolean> awaitRoom() {
        return room();
    }

    void sendHead(Headers fields, @Nullable Compressor chosen) {
        compressor = chosen;
        synchronized (this) {
            head = trailers == null ? fields : head;
        }
        signal();
    }

    void sendMessage(InputStream serialised) {
        write(serialised, Integer.MAX_VALUE);
    }

    void trigger(Object custom) {
        synchronized (this) {
            events = events != null ? events : new ArrayDeque<>();
            events.add(custom);
        }
        signal();
    }

    void close(Status result, Metadata more) {
        close(result, more, false);
    }

    /** Ends the call against its application's will. */
    void fail(Status why) {
        close(why, new Metadata(), true);
    }

    private void close(Status result, Metadata more, boolean breaks) {
        Headers fields = OK;
        if (!result.isOk() || result.getDescription() != null || InternalMetadata.headerCount(more) > 0) {
            var all = new Metadata();
            all.merge(more);
            all.discardAll(InternalStatus.CODE_KEY);
            all.discardAll(InternalStatus.MESSAGE_KEY);
            all.put(InternalStatus.CODE_KEY, result);
            if (result.getDescription() != null) {
                all.put(InternalStatus.MESSAGE_KEY, result.getDescription());
            }
            fields = MetadataFields.toHeaders(Headers.NONE, all, RESERVED_IN_TRAILERS);
        }
        synchronized (this) {
            if (trailers == null) {
                trailers = fields;
                status = result;
                broken = breaks;
            } else if (breaks && result.getCode() == Status.Code.DEADLINE_EXCEEDED) {
                broken = true;
            }
        }
        signal();
    }
}
