package io.gyre.grpc.internal.server;

import io.grpc.Attributes;
import io.grpc.Codec;
import io.grpc.Compressor;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.SecurityLevel;
import io.grpc.ServerCall;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.gyre.grpc.internal.call.MetadataFields;
import io.gyre.grpc.internal.call.Transports;
import io.gyre.http.Headers;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.memory.MemoryBudget;
import java.io.InputStream;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What a service sees of its call. As {@link ServerCall} says, most of it is for one thread at a time. */
final class AcceptedCall<Q, R> extends ServerCall<Q, R> {
    /** So much may wait to be sent while memory is short. */
    static final int MODEST_BYTES = 64 * 1024;

    private static final int MAX_BACKLOG_BYTES = 8 * 1024 * 1024;
    private static final Set<String> RESERVED =
            Set.of("content-type", "te", "content-length", MetadataFields.ENCODING, MetadataFields.ACCEPT_ENCODING);

    private final ServerCallStream stream;
    private final ServerMethodDefinition<Q, R> method;
    private @Nullable Listener<Q> listener;
    private @Nullable Compressor compressor;
    private boolean placed;
    private boolean headersSent;
    private boolean messageSent;
    private volatile boolean closed;

    AcceptedCall(ServerCallStream stream, ServerMethodDefinition<Q, R> method) {
        this.stream = stream;
        this.method = method;
    }

    boolean isPlaced() {
        return placed;
    }

    /** The executor that the user chooses for it, if any. */
    @Nullable
    Executor place(ServerCallExecutorSupplier executors, Metadata headers) {
        placed = true;
        return executors.getExecutor(this, headers);
    }

    void start(Metadata headers) {
        listener = Objects.requireNonNull(
                method.getServerCallHandler().startCall(this, headers), "startCall returned null");
    }

    Listener<Q> listener() {
        return Objects.requireNonNull(listener);
    }

    void onMessage(InputStream serialised) {
        Q message;
        try {
            message = getMethodDescriptor().parseRequest(serialised);
        } catch (RuntimeException e) {
            Status given = Status.fromThrowable(e);
            stream.fail(
                    given.getCode() != Status.Code.UNKNOWN
                            ? given
                            : Status.INTERNAL
                                    .withDescription("a message cannot be parsed")
                                    .withCause(e));
            return;
        }
        listener().onMessage(message);
    }

    void onEnd(boolean completed) {
        if (listener != null && completed) {
            listener.onComplete();
        } else if (listener != null) {
            listener.onCancel();
        }
    }

    ServerStreamTracer.ServerCallInfo<Q, R> info() {
        return new ServerStreamTracer.ServerCallInfo<>() {
            @Override
            public MethodDescriptor<Q, R> getMethodDescriptor() {
                return method.getMethodDescriptor();
            }

            @Override
            public Attributes getAttributes() {
                return stream.attributes;
            }

            @Override
            public String getAuthority() {
                return stream.request.host();
            }
        };
    }

    @Override
    public void request(int count) {
        stream.request(count);
    }

    @Override
    public void sendHeaders(Metadata headers) {
        check(!headersSent, "sendHeaders has already been called");
        check(!closed, "call is closed");
        headersSent = true;
        Compressor chosen = compressor != null
                        && compressor != Codec.Identity.NONE
                        && stream.request
                                .headers()
                                .contains(MetadataFields.ACCEPT_ENCODING, compressor.getMessageEncoding())
                ? compressor
                : null;
        Headers first = chosen == null
                ? stream.mount.head
                : stream.mount.head.with(MetadataFields.ENCODING, chosen.getMessageEncoding());
        stream.sendHead(MetadataFields.toHeaders(first, headers, RESERVED), chosen);
    }

    @Override
    public void sendMessage(R message) {
        check(headersSent, "sendHeaders has not been called");
        check(!closed, "call is closed");
        if (messageSent && getMethodDescriptor().getType().serverSendsOneMessage()) {
            stream.fail(Status.INTERNAL.withDescription("Too many responses"));
            return;
        }
        messageSent = true;
        boolean mayWait = !(Thread.currentThread() instanceof LoopThread);
        if (stream.backlogBytes() > (mayWait && stream.budget().isOverdrawnByOutput(0) ? 0 : MODEST_BYTES)
                && !makeRoom(mayWait)) {
            return;
        }
        try {
            stream.sendMessage(getMethodDescriptor().streamResponse(message));
        } catch (RuntimeException e) {
            stream.fail(Status.fromThrowable(e));
        }
    }

    /** For a service that ignores {@link #isReady}: its thread waits. A loop cannot, so there the call fails in the end. */
    private boolean makeRoom(boolean mayWait) {
        MemoryBudget budget = stream.budget();
        if (mayWait && (budget.isTight() || stream.backlogBytes() > Math.min(MAX_BACKLOG_BYTES, budget.eighths(1)))) {
            try {
                return stream.awaitRoom().get();
            } catch (InterruptedException | ExecutionException e) {
                Thread.currentThread().interrupt();
            }
        }
        if (budget.totalBytes() > budget.eighths(10)) {
            stream.fail(Status.RESOURCE_EXHAUSTED.withDescription(
                    "the service sends faster than the client reads, and memory is used up; it should heed isReady"));
            return false;
        }
        return true;
    }

    @Override
    public boolean isReady() {
        return !closed && stream.isReady();
    }

    @Override
    public void close(Status status, Metadata trailers) {
        check(!closed, "call already closed");
        closed = true;
        if (status.isOk() && !messageSent && getMethodDescriptor().getType().serverSendsOneMessage()) {
            stream.fail(Status.INTERNAL.withDescription("Completed without a response"));
        } else {
            stream.close(status, trailers);
        }
    }

    @Override
    public boolean isCancelled() {
        return stream.isCancelled();
    }

    @Override
    public void setMessageCompression(boolean on) {
        stream.setMessageCompression(on);
    }

    @Override
    public void setCompression(String name) {
        check(!headersSent, "sendHeaders has been called");
        compressor = stream.mount.services.compressors().lookupCompressor(name);
        if (compressor == null) {
            throw new IllegalArgumentException("Unable to find compressor by name " + name);
        }
    }

    @Override
    public void setOnReadyThreshold(int bytes) {
        stream.setOnReadyThreshold(bytes);
    }

    @Override
    public void triggerEvent(Object event) {
        stream.trigger(event);
    }

    @Override
    public SecurityLevel getSecurityLevel() {
        return Transports.securityOf(stream.attributes);
    }

    @Override
    public Attributes getAttributes() {
        return stream.attributes;
    }

    @Override
    public String getAuthority() {
        return stream.request.host();
    }

    @Override
    public MethodDescriptor<Q, R> getMethodDescriptor() {
        return method.getMethodDescriptor();
    }

    private static void check(boolean allowed, String otherwise) {
        if (!allowed) {
            throw new IllegalStateException(otherwise);
        }
    }
}
