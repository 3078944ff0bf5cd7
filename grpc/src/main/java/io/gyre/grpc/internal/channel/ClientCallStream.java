package io.gyre.grpc.internal.channel;

import io.grpc.Attributes;
import io.grpc.ClientStreamTracer;
import io.grpc.Codec;
import io.grpc.Compressor;
import io.grpc.Deadline;
import io.grpc.Decompressor;
import io.grpc.DecompressorRegistry;
import io.grpc.Grpc;
import io.grpc.InternalStatus;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.StreamTracer;
import io.grpc.internal.ClientStreamListener;
import io.grpc.internal.GrpcUtil;
import io.grpc.internal.InsightBuilder;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.grpc.internal.call.CallStream;
import io.gyre.grpc.internal.call.MessageInput;
import io.gyre.grpc.internal.call.MetadataFields;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.http2.ErrorCode;
import io.gyre.http.internal.http2.FieldSection;
import io.gyre.http.internal.http2.Frame;
import io.gyre.http.internal.http2.Http2ClientSession;
import io.gyre.http.internal.http2.StreamResetException;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Fields;
import java.io.InputStream;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A client's end of a call. grpc-java calls it from one thread at a time, and it tells its listener things on the loop. */
final class ClientCallStream extends CallStream implements io.grpc.internal.ClientStream, Http2ClientSession.Outgoing {
    private static final Set<String> RESERVED = Set.of("content-type", "te", "user-agent", "host");

    private final Transport transport;
    private final Http2ClientSession client;
    private final MethodDescriptor<?, ?> method;
    private final Metadata metadata;

    // Set before it starts.
    private String authority;
    private DecompressorRegistry decompressors = DecompressorRegistry.getDefaultInstance();
    private int maxOutboundBytes = Integer.MAX_VALUE;

    @SuppressWarnings("NullAway.Init")
    private ClientStreamListener listener;

    @SuppressWarnings("NullAway.Init")
    private Request request;

    private volatile boolean halfClosed;
    private volatile boolean opened;
    private volatile @Nullable Status cancellation;

    // The loop's.
    private boolean submitted;
    private boolean readyDue;
    private boolean hasHead;
    private boolean over;
    private @Nullable Status status;
    private @Nullable Metadata trailers;
    private ClientStreamListener.RpcProgress progress = ClientStreamListener.RpcProgress.PROCESSED;

    ClientCallStream(
            Transport transport,
            Http2ClientSession client,
            MethodDescriptor<?, ?> method,
            Metadata metadata,
            ClientStreamTracer[] tracers) {
        super(client, transport.settings.maxMessageBytes());
        this.transport = transport;
        this.client = client;
        this.method = method;
        this.metadata = metadata;
        this.tracers = tracers;
        authority = transport.authority;
    }

    // grpc-java's side

    @Override
    public void setAuthority(String other) {
        authority = other;
    }

    @Override
    public void setCompressor(Compressor chosen) {
        compressor = chosen == Codec.Identity.NONE ? null : chosen;
    }

    @Override
    public void setDecompressorRegistry(DecompressorRegistry registry) {
        decompressors = registry;
    }

    @Override
    public void setMaxInboundMessageSize(int bytes) {
        maxMessageBytes = bytes;
    }

    @Override
    public void setMaxOutboundMessageSize(int bytes) {
        maxOutboundBytes = bytes;
    }

    @Override
    public void setDeadline(Deadline deadline) {
        metadata.discardAll(GrpcUtil.TIMEOUT_KEY);
        metadata.put(GrpcUtil.TIMEOUT_KEY, Math.max(1, deadline.timeRemaining(TimeUnit.NANOSECONDS)));
    }

    /** No public builder turns this on. */
    @Override
    public void setFullStreamDecompression(boolean on) {
        if (on) {
            throw new UnsupportedOperationException("Gyre does not decompress whole streams");
        }
    }

    /** It frames and deframes alike on any executor. */
    @Override
    public void optimizeForDirectExecutor() {}

    @Override
    public void start(ClientStreamListener events) {
        Headers first = Fields.concat(Headers.of("host", authority), transport.head);
        request = Request.of("POST", "/" + method.getFullMethodName())
                .headers(MetadataFields.toHeaders(first, metadata, RESERVED));
        listener = events;
        signal();
    }

    @Override
    public void writeMessage(InputStream message) {
        write(message, maxOutboundBytes);
    }

    /** The loop sends what has been written before it next sleeps. */
    @Override
    public void flush() {}

    @Override
    public void halfClose() {
        halfClosed = true;
        signal();
    }

    @Override
    public boolean isReady() {
        return opened && hasRoom() && cancellation == null;
    }

    @Override
    public void cancel(Status why) {
        if (cancellation == null) {
            cancellation = why;
        }
        signal();
    }

    @Override
    public Attributes getAttributes() {
        return transport.getAttributes();
    }

    @Override
    public void appendTimeoutInsight(InsightBuilder insight) {
        insight.appendKeyValue("remote_addr", getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
    }

    @Override
    protected void onLoopGone() {
        if (!over && listener != null) {
            progress = submitted ? progress : ClientStreamListener.RpcProgress.MISCARRIED;
            tellClosed(Status.UNAVAILABLE.withDescription("the channel's loops have ended"));
        }
    }

    // The loop

    @Override
    protected void work() {
        if (over || listener == null) {
            return;
        }
        if (!submitted) {
            submitted = true;
            transport.count(1);
            client.submit(this);
        }
        Status cancelled = cancellation;
        if (cancelled != null) {
            breakOff(cancelled);
            return;
        }
        if (opened && isSending()) {
            flush(halfClosed);
        }
        if (readyDue && isSending()) {
            readyDue = false;
            listener.onReady();
        }
        deliver();
    }

    private void deliver() {
        while (!over && cancellation == null) {
            MessageInput wire = null;
            Status end = null;
            synchronized (this) {
                if (inbox.messages() == 0) {
                    end = inbox.failure() != null && (status == null || status.isOk()) ? inbox.failure() : status;
                } else if (demand > 0) {
                    demand--;
                    wire = inbox.poll();
                }
            }
            if (end != null) {
                breakOff(end);
            } else if (wire == null) {
                // Once the stream has closed, the application may never ask for the rest.
                recharge(isClosed() ? -1 : 0);
                return;
            } else {
                deliver(wire);
            }
        }
    }

    private void deliver(MessageInput wire) {
        try {
            Iterator<MessageInput> one = List.of(unpack(wire)).iterator();
            listener.messagesAvailable(() -> one.hasNext() ? one.next() : null);
        } catch (StatusRuntimeException refusal) {
            breakOff(refusal.getStatus());
        }
    }

    private void breakOff(Status why) {
        if (over) {
            return;
        }
        over = true;
        trailers = why == status ? trailers : null;
        reset(ErrorCode.CANCEL, null);
        recharge(-1);
        transport.count(-1);
        tellClosed(why);
    }

    private void tellClosed(Status why) {
        over = true;
        dropOutput();
        for (StreamTracer tracer : tracers) {
            tracer.streamClosed(why);
        }
        listener.closed(why, progress, trailers != null ? trailers : new Metadata());
    }

    @Override
    public boolean isSimple() {
        return true;
    }

    @Override
    public void start() {
        sendHead(new Frame.RequestHead(id(), request, client.isSecure(), null, Body.UNKNOWN, false), false);
        for (StreamTracer tracer : tracers) {
            ((ClientStreamTracer) tracer).outboundHeaders();
        }
        opened = true;
        readyDue = true;
        workNow();
    }

    @Override
    protected void onReady() {
        readyDue = true;
    }

    @Override
    protected boolean hasHead() {
        return hasHead;
    }

    @Override
    protected void onHead(FieldSection fields, boolean endsStream) {
        if (fields.isTooLarge()) {
            breakOff(Status.INTERNAL.withDescription("the response's metadata is longer than maxInboundMetadataSize"));
            return;
        }
        Response response = fields.toResponse();
        hasHead = response.status() >= 200 || endsStream;
        try {
            if (endsStream && response.headers().contains("grpc-status")) {
                takeStatus(response.headers());
            } else if (hasHead) {
                takeHead(response);
            }
        } catch (StatusRuntimeException refusal) {
            breakOff(refusal.getStatus());
        }
    }

    private void takeHead(Response response) {
        String type = response.header("content-type");
        if (response.status() != 200 || !MetadataFields.isGrpc(type)) {
            throw GrpcUtil.httpStatusToGrpcStatus(response.status())
                    .augmentDescription("invalid content-type: " + type)
                    .asRuntimeException();
        }
        String encoding = response.header(MetadataFields.ENCODING);
        Decompressor found = encoding == null ? Codec.Identity.NONE : decompressors.lookupDecompressor(encoding);
        if (found == null) {
            throw Status.INTERNAL
                    .withDescription("Can't find decompressor for " + encoding)
                    .asRuntimeException();
        }
        decompressor = found;
        Metadata received = transport.heads.read(response.headers());
        for (StreamTracer tracer : tracers) {
            ((ClientStreamTracer) tracer).inboundHeaders(received);
        }
        listener.headersRead(received);
    }

    private void takeStatus(Headers fields) {
        Metadata received = transport.trailers.read(fields);
        Status code = received.get(InternalStatus.CODE_KEY);
        status = code == null
                ? Status.UNKNOWN.withDescription("missing GRPC status in response")
                : code.withDescription(received.get(InternalStatus.MESSAGE_KEY));
        received.discardAll(InternalStatus.CODE_KEY);
        received.discardAll(InternalStatus.MESSAGE_KEY);
        trailers = received;
        for (StreamTracer tracer : tracers) {
            ((ClientStreamTracer) tracer).inboundTrailers(received);
        }
    }

    @Override
    protected void onData(Bytes bytes, boolean last) {
        super.onData(bytes, last);
        workNow();
    }

    @Override
    protected void onEnd(Headers fields) {
        try {
            if (status == null) {
                takeStatus(fields);
            }
        } catch (StatusRuntimeException refusal) {
            status = refusal.getStatus();
        }
        synchronized (this) {
            inbox.end();
        }
        reset(ErrorCode.CANCEL, null);
    }

    @Override
    protected void onSent() {}

    @Override
    protected void onClosed(@Nullable Throwable failure) {
        client.dequeue(this);
        dropOutput();
        if (status == null) {
            Status aborted = transport.abortStatus();
            status = aborted != null ? aborted : statusOf(failure);
            if (aborted != null) {
                cancellation = aborted;
            } else if (id() == 0) {
                progress = ClientStreamListener.RpcProgress.MISCARRIED;
            } else if (!hasHead && failure instanceof StreamResetException reset && reset.isUnprocessed()) {
                progress = ClientStreamListener.RpcProgress.REFUSED;
            }
        }
        workNow();
    }

    private static Status statusOf(@Nullable Throwable failure) {
        Status kind = switch (failure) {
            case StreamResetException reset ->
                GrpcUtil.Http2Error.valueOf(reset.code().name()).status();
            case BadInputException _ -> Status.INTERNAL;
            case null, default -> Status.UNAVAILABLE;
        };
        boolean resetWithoutError = failure instanceof StreamResetException reset && reset.code() == ErrorCode.NO_ERROR;
        return (resetWithoutError ? Status.INTERNAL : kind)
                .withDescription(failure == null ? null : failure.getMessage())
                .withCause(failure);
    }
}
