package io.gyre.tls;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.tls.spi.Engine;
import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.HostNames;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * One connection's TLS, on any {@link Engine}. It belongs to the connection's loop. {@link #decode} unwraps one whole
 * record at a time, and {@link #encode} does all wrapping. A server has no engine until its client's hello is whole.
 */
final class TlsStage extends ByteStage {
    /** What an engine takes in a handshake, on the heap or off it, beyond the peer's messages. */
    private static final int HANDSHAKE_BYTES = 12 * 1024;

    /** So much is usual after a handshake, for session tickets, and is not kept. */
    private static final int TICKET_BYTES = 4096;

    /** The engines refuse longer handshake messages, and keep few. */
    private static final int MAX_SWALLOWED_BYTES = 128 * 1024;

    /** Which end it is. */
    sealed interface Side {}

    /** A server's. */
    record Accepting(Sites sites) implements Side {}

    /** A client's, with the name or address that its server must have. */
    record Connecting(EngineFactory engines, Function<Connection, String> host) implements Side {}

    private enum State {
        HANDSHAKING,
        ESTABLISHED,
        /** The peer has sent {@code close_notify}. */
        INPUT_ENDED,
        /** The same, in TLS 1.2, which has no half-close. The answer waits for our output's end. */
        BOTH_ENDED,
        /** Data was written after that. No {@code close_notify} goes out, so that the peer knows its input is cut. */
        CUT,
        FAILED
    }

    private final Plan plan;
    private final Side side;
    private @Nullable Engine engine;
    private List<String> protocols = List.of();
    private String serverName = "";

    /** What the engine has taken since it last gave any data. It may be keeping all that, as part of a message. */
    private int swallowedBytes;

    private State state = State.HANDSHAKING;

    /** What the engine threw when it was asked to wrap a part of the handshake. */
    private @Nullable SSLException failure;

    /** What to tell a client for which no engine is made. */
    private @Nullable Bytes refusal;

    TlsStage(Plan plan, Side side) {
        this.plan = plan;
        this.side = side;
    }

    @Override
    protected boolean beginHandshake() throws Exception {
        protocols = plan.takeProtocols(connection());
        setDeadline(plan.handshakeTimeout());
        try {
            if (side instanceof Connecting(var engines, var hosts)) {
                String host = hosts.apply(connection());
                int port = connection().remoteAddress() instanceof InetSocketAddress peer ? peer.getPort() : 0;
                serverName = HostNames.serverName(host);
                engine = engines.client(host, port, protocols);
                flush();
                serve(engine);
            }
        } catch (SSLException e) {
            throw fail(e);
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
                ? (engine == null ? 0 : HANDSHAKE_BYTES + 2L * swallowedBytes)
                : state == State.ESTABLISHED && swallowedBytes > TICKET_BYTES ? swallowedBytes : 0;
    }

    @Override
    protected long spareBytes() {
        return state == State.HANDSHAKING && engine != null ? Math.max(0, TICKET_BYTES - swallowedBytes) : 0;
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
            if (engine == null) {
                engine = accept(in);
            }
            int size = engine == null ? 0 : Records.wholeBytes(in);
            if (size > 0 && engine != null) {
                unwrap(engine, in, size, out);
            }
        } catch (SSLException e) {
            throw fail(e);
        }
    }

    /** The engine for a client's hello, or null if that has not all come. */
    private @Nullable Engine accept(Buffer in) throws SSLException {
        if (Records.looksLikeHttp(in)) {
            refusal = Records.HTTP_HINT;
            throw new SSLException("the peer sent plaintext HTTP, not TLS; its URL should begin with https://");
        }
        ClientHello hello = Records.wholeBytes(in) == 0 ? null : ClientHello.peek(in);
        if (hello == null) {
            return null;
        }
        if (!plan.applicationProtocols().isEmpty()
                && !hello.protocols().isEmpty()
                && Collections.disjoint(protocols, hello.protocols())) {
            refusal = Records.fatalAlert(Records.NO_APPLICATION_PROTOCOL);
            throw new SSLException("no_application_protocol: the client offers none of " + protocols);
        }
        serverName = hello.serverName();
        try {
            return ((Accepting) side).sites().forName(serverName).server(serverName, protocols);
        } catch (SSLException e) {
            refusal = Records.fatalAlert(Records.UNRECOGNIZED_NAME);
            throw e;
        }
    }

    private void unwrap(Engine present, Buffer in, int size, Buffer out) throws SSLException {
        // After the handshake, only TLS 1.2 shows the types of its records.
        int type = state == State.ESTABLISHED ? in.getByte(0) : 0;
        if (type == Records.ALERT) {
            // There close_notify ends our output too.
            flush();
        }
        int before = out.size();
        try {
            present.unwrap(in, size, out);
        } catch (SSLException e) {
            throw type == Records.HANDSHAKE
                    ? new SSLException("the peer began a renegotiation, which is not supported", e)
                    : e;
        }
        if (out.size() > before && state == State.ESTABLISHED) {
            swallowedBytes = 0;
            return;
        }
        swallowedBytes = Math.min(swallowedBytes + size, MAX_SWALLOWED_BYTES);
        if (!present.isInboundDone()) {
            serve(present);
        } else if (state == State.HANDSHAKING) {
            throw new SSLException("the peer gave up");
        } else {
            state = type == Records.ALERT || present.wantsWrap() ? State.BOTH_ENDED : State.INPUT_ENDED;
            endInput();
        }
    }

    /** Sends what the engine has to say, and opens the layers above if that ends the handshake. */
    private void serve(Engine present) throws SSLException {
        if (present.wantsWrap()) {
            flush();
        }
        if (failure != null) {
            throw failure;
        }
        if (state == State.HANDSHAKING && present.isEstablished()) {
            state = State.ESTABLISHED;
            cancelAlarm();
            swallowedBytes = 0;
            connection().set(TlsSession.ATTRIBUTE, new TlsSession(present, serverName));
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
        boolean sendsData = state == State.ESTABLISHED || state == State.INPUT_ENDED;
        if (refusal != null) {
            out.write(refusal);
            refusal = null;
        } else if (engine != null && state != State.BOTH_ENDED && state != State.CUT) {
            try {
                engine.wrap(in, sendsData ? in.size() : 0, out);
            } catch (SSLException e) {
                if (sendsData) {
                    throw e;
                }
                state = State.FAILED;
                failure = e;
            }
        }
        if (!in.isEmpty() && state != State.HANDSHAKING) {
            loseOutput();
        }
    }

    @Override
    protected void onOutputEnd(Channel<Payload> channel) throws SSLException {
        if (state == State.BOTH_ENDED) {
            state = State.INPUT_ENDED;
        }
        // After a failure or a loss close_notify would say that all is well.
        if (engine != null && state != State.FAILED && state != State.CUT) {
            engine.closeOutbound();
            var out = new Buffer();
            encode(new Buffer(), out);
            channel.write(out);
        }
    }

    @Override
    public void onClose(Channel<Payload> channel, CloseReason reason) {
        if (engine != null) {
            engine.release();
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
}
