package io.gyre.tls;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.spi.memory.BufferAccess;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Function;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One connection's TLS. It belongs to the connection's loop. {@link #decode} unwraps one whole record at a time, and
 * {@link #encode} does all wrapping, the engine's own records too, so that records leave in the order of their numbers.
 * Every call of the engine either moves bytes or ends its loop.
 */
final class TlsStage extends ByteStage {
    /** Room for any record, also by the JDK's allowance for peers that send twice the legal size. */
    private static final int ROOM_BYTES = 34 * 1024;

    /** The engine always demands room for a full record, so up to this size its output goes through SCRATCH. */
    private static final int MAX_COPIED_BYTES = 8 * 1024;

    /** What an engine takes in a handshake, beyond the peer's messages and what it keeps afterwards. */
    private static final int HANDSHAKE_BYTES = 12 * 1024;

    /** So much is usual after a handshake, for session tickets, and is not kept. */
    private static final int TICKET_BYTES = 4096;

    /** The JDK refuses a handshake message of more than 32 KiB, and keeps few. */
    private static final int MAX_SWALLOWED_BYTES = 128 * 1024;

    /** A loop's. It is in use only during one call of the engine. */
    private static final ThreadLocal<ByteBuffer> SCRATCH =
            ThreadLocal.withInitial(() -> ByteBuffer.allocate(ROOM_BYTES));

    private enum State {
        HANDSHAKING,
        ESTABLISHED,
        /** The peer has sent {@code close_notify}. */
        INPUT_ENDED,
        /** The same, in TLS 1.2, where the engine then takes no more data. Its answer waits for our output's end. */
        BOTH_ENDED,
        /** Data was written after that. No {@code close_notify} goes out, so that the peer knows its input is cut. */
        CUT,
        FAILED
    }

    private final Engines.Plan plan;
    private final Function<Connection, SSLEngine> engines;

    @SuppressWarnings("NullAway.Init") // set before any bytes come or go
    private SSLEngine engine;

    private boolean begun;

    /** What the engine has taken since it last gave any data. It may be keeping all that, as part of a message. */
    private int swallowedBytes;

    private State state = State.HANDSHAKING;

    /** What the engine threw when it was asked to wrap. It reports the failures of its tasks that way. */
    private @Nullable SSLException failure;

    TlsStage(Engines.Plan plan, Function<Connection, SSLEngine> engines) {
        this.plan = plan;
        this.engines = engines;
    }

    @Override
    protected boolean beginHandshake() throws Exception {
        engine = engines.apply(connection());
        setDeadline(plan.handshakeTimeout());
        try {
            if (engine.getUseClientMode()) {
                begun = true;
                compute(this::makeHello);
                serveEngine();
            }
        } catch (SSLException e) {
            throw fail(e);
        } catch (UncheckedIOException e) {
            throw fail((SSLException) Objects.requireNonNull(e.getCause()));
        }
        return true;
    }

    @Override
    protected void onAlarm(Channel<Payload> channel) {
        abort(CloseReason.of(
                Kind.TIMED_OUT,
                "the TLS handshake did not end within handshakeTimeout (" + plan.handshakeTimeout() + ")"));
    }

    @Override
    protected long keptBytes() {
        return state == State.HANDSHAKING
                ? HANDSHAKE_BYTES + 2L * swallowedBytes
                : state == State.ESTABLISHED && swallowedBytes > TICKET_BYTES ? swallowedBytes : 0;
    }

    @Override
    protected long spareBytes() {
        return state == State.HANDSHAKING ? Math.max(0, TICKET_BYTES - swallowedBytes) : 0;
    }

    /** In a close it looks for the peer's {@code close_notify}, after which a failure to send ours means nothing. */
    @Override
    protected boolean needsInput() {
        return super.needsInput() || (state == State.ESTABLISHED && !isOpen());
    }

    @Override
    protected void decode(Buffer in, Buffer out) throws Exception {
        if (state != State.ESTABLISHED && state != State.HANDSHAKING) {
            in.clear();
            return;
        }
        try {
            int size = Records.wholeBytes(in);
            if (size > 0) {
                unwrap(in, size, out);
            }
        } catch (SSLException e) {
            throw fail(e);
        }
    }

    private void unwrap(Buffer in, int size, Buffer out) throws SSLException {
        if (state == State.ESTABLISHED && in.getByte(0) == Records.HANDSHAKE) {
            throw new SSLException("the peer began a renegotiation, which is not supported");
        }
        if (state == State.ESTABLISHED && in.getByte(0) == Records.ALERT) {
            // Only TLS 1.2 shows its alerts, and there close_notify ends our output too.
            flush();
        }
        if (!begun) {
            begun = true;
            KeyShares.steer(engine, ClientHello.peek(in));
            engine.beginHandshake();
        }
        ByteBuffer source = BufferAccess.BUFFERS.front(in, size);
        ByteBuffer target = targetFor(size, out);
        SSLEngineResult result = engine.unwrap(source, target);
        account(result, in, target, out);
        swallowedBytes =
                result.bytesProduced() > 0 ? 0 : Math.min(swallowedBytes + result.bytesConsumed(), MAX_SWALLOWED_BYTES);
        if (result.getStatus() == Status.CLOSED && state == State.HANDSHAKING) {
            throw new SSLException("the peer gave up");
        }
        if (result.bytesConsumed() == 0 && result.getHandshakeStatus() != HandshakeStatus.NEED_TASK) {
            throw new SSLException(
                    "the engine takes no record: " + result.getStatus() + ", " + result.getHandshakeStatus());
        }
        if (result.getStatus() == Status.CLOSED && engine.isInboundDone()) {
            state = result.getHandshakeStatus() == HandshakeStatus.NEED_WRAP ? State.BOTH_ENDED : State.INPUT_ENDED;
            endInput();
        } else if (result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            serveEngine();
        }
    }

    /** Does what the engine asks for, until it needs input or nothing. */
    private void serveEngine() throws SSLException {
        runTasks();
        if (engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
            flush();
        }
        if (failure != null) {
            throw failure;
        }
        if (state == State.HANDSHAKING && engine.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING) {
            if (engine.isInboundDone() || engine.isOutboundDone()) {
                throw new SSLException("the connection was closed");
            }
            state = State.ESTABLISHED;
            cancelAlarm();
            swallowedBytes = 0;
            connection().set(TlsSession.ATTRIBUTE, new TlsSession(engine));
            endHandshake();
        }
    }

    @Override
    protected void decodeLast(Buffer in) throws BadInputException {
        if (state == State.HANDSHAKING) {
            throw fail(new SSLException("the peer closed the connection"));
        }
        if (state == State.ESTABLISHED) {
            throw BadInputException.truncated(
                    "the connection ended without TLS's close_notify, so its input may be cut short");
        }
    }

    @Override
    protected void encode(Buffer in, Buffer out) throws SSLException {
        if (state == State.BOTH_ENDED && !in.isEmpty()) {
            state = State.CUT;
        }
        boolean more = begun && state != State.BOTH_ENDED && state != State.CUT;
        while (more) {
            boolean sendsData = state == State.ESTABLISHED || state == State.INPUT_ENDED;
            int size = sendsData ? Math.min(in.size(), Records.MAX_PLAIN_BYTES) : 0;
            ByteBuffer target = targetFor(size, out);
            SSLEngineResult result;
            try {
                result = engine.wrap(BufferAccess.BUFFERS.front(in, size), target);
            } catch (SSLException e) {
                if (state != State.HANDSHAKING) {
                    throw e;
                }
                // The next wrap yields the alert, and serveEngine reports the failure.
                state = State.FAILED;
                failure = e;
                continue;
            }
            account(result, in, target, out);
            more = switch (result.getHandshakeStatus()) {
                case NEED_TASK -> runTasks();
                case FINISHED -> true;
                case NEED_WRAP -> result.bytesProduced() > 0;
                default -> result.bytesProduced() > 0 && sendsData && !in.isEmpty();
            };
        }
        if (!in.isEmpty() && (state == State.FAILED || state == State.CUT || (begun && engine.isOutboundDone()))) {
            loseOutput();
        }
    }

    @Override
    protected void onOutputEnd(Channel<Payload> channel) throws SSLException {
        if (state == State.BOTH_ENDED) {
            state = State.INPUT_ENDED;
        }
        // After a failure or a loss close_notify would say that all is well.
        if (begun && state != State.FAILED && state != State.CUT) {
            engine.closeOutbound();
            var out = new Buffer();
            encode(new Buffer(), out);
            channel.write(out);
        }
    }

    @Override
    public void onClose(Channel<Payload> channel, CloseReason reason) {
        if (engine != null) {
            Engines.release(engine);
        }
    }

    /** Sends the engine's alert, if it has one, and returns what to throw. */
    private BadInputException fail(SSLException cause) {
        boolean handshaking = connection().get(TlsSession.ATTRIBUTE) == null;
        state = State.FAILED;
        flush();
        return handshaking
                ? BadInputException.handshakeFailed("the TLS handshake failed: " + cause.getMessage(), cause)
                : new BadInputException("TLS failed: " + cause.getMessage(), cause);
    }

    private void makeHello() {
        try {
            engine.beginHandshake();
        } catch (SSLException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns whether there were any. */
    private boolean runTasks() {
        boolean ran = false;
        for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
            compute(task);
            ran = true;
        }
        return ran;
    }

    private void compute(Runnable step) {
        if (plan.nativeCrypto()) {
            NativeCrypto.run(step);
        } else {
            step.run();
        }
    }

    /** Where the engine is to put what it makes of so many bytes. */
    private static ByteBuffer targetFor(int size, Buffer out) {
        return size > MAX_COPIED_BYTES
                ? BufferAccess.BUFFERS.room(out, ROOM_BYTES)
                : SCRATCH.get().clear();
    }

    private static void account(SSLEngineResult result, Buffer in, ByteBuffer target, Buffer out) {
        in.skip(result.bytesConsumed());
        BufferAccess.BUFFERS.append(out, target, result.bytesProduced());
    }
}
