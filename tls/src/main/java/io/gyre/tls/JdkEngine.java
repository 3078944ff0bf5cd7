package io.gyre.tls;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.tls.spi.Engine;
import io.gyre.tls.spi.HostNames;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Drives an {@link SSLEngine}. Every call of that either moves bytes or ends its loop. */
final class JdkEngine implements Engine {
    /** Room for any record, also by the JDK's allowance for peers that send twice the legal size. */
    private static final int ROOM_BYTES = 34 * 1024;

    /** The engine always demands room for a full record, so up to this size its output goes through SCRATCH. */
    private static final int MAX_COPIED_BYTES = 8 * 1024;

    /** A loop's. It is in use only during one call of the engine. */
    private static final ThreadLocal<ByteBuffer> SCRATCH =
            ThreadLocal.withInitial(() -> ByteBuffer.allocate(ROOM_BYTES));

    private final SSLEngine engine;

    /** The name to check after the handshake, since a context's own trust manager is more lenient. */
    private final @Nullable String uncheckedHost;

    private boolean begun;
    private boolean established;
    private boolean inboundDone;

    JdkEngine(SSLEngine engine, @Nullable String uncheckedHost) {
        this.engine = engine;
        this.uncheckedHost = uncheckedHost;
    }

    @Override
    public void unwrap(Buffer in, int size, Buffer out) throws SSLException {
        if (!begun) {
            begun = true;
            KeyShares.steer(engine, ClientHello.peek(in));
            engine.beginHandshake();
        }
        boolean renegotiates = established && in.getByte(0) == Records.HANDSHAKE;
        if (renegotiates) {
            // There is no call that sends an alert, but an engine with no suite left refuses with one.
            engine.setEnabledCipherSuites(new String[0]);
        }
        ByteBuffer source = BUFFERS.front(in, size);
        ByteBuffer target = targetFor(size, out);
        SSLEngineResult result = engine.unwrap(source, target);
        account(result, in, target, out);
        if (renegotiates) {
            throw new SSLException("a handshake message has come");
        }
        if (result.bytesConsumed() == 0 && result.getHandshakeStatus() != HandshakeStatus.NEED_TASK) {
            throw new SSLException(
                    "the engine takes no record: " + result.getStatus() + ", " + result.getHandshakeStatus());
        }
        if (result.getStatus() == Status.CLOSED) {
            inboundDone = !established || engine.isInboundDone();
        } else if (result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            runTasks();
            noteProgress();
        }
    }

    @Override
    public boolean wantsWrap() {
        return engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP;
    }

    @Override
    public void wrap(Buffer in, int count, Buffer out) throws SSLException {
        try {
            if (!begun && engine.getUseClientMode()) {
                begun = true;
                engine.beginHandshake();
            }
            wrapAll(in, count, out);
        } catch (SSLException e) {
            // It reports the failures of its tasks this way, and the next call yields the alert.
            wrapAll(in, 0, out);
            throw e;
        }
        noteProgress();
    }

    private void wrapAll(Buffer in, int count, Buffer out) throws SSLException {
        int left = count;
        for (boolean more = begun; more; ) {
            int size = Math.min(left, MAX_PLAIN_BYTES);
            ByteBuffer target = targetFor(size, out);
            SSLEngineResult result = engine.wrap(BUFFERS.front(in, size), target);
            account(result, in, target, out);
            left -= result.bytesConsumed();
            more = switch (result.getHandshakeStatus()) {
                case NEED_TASK -> runTasks();
                case FINISHED -> true;
                case NEED_WRAP -> result.bytesProduced() > 0;
                default -> result.bytesProduced() > 0 && left > 0;
            };
        }
    }

    private void noteProgress() throws SSLException {
        if (established
                || !begun
                || engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING
                || engine.isOutboundDone()) {
            return;
        }
        if (engine.isInboundDone()) {
            throw new SSLException("the connection was closed");
        }
        try {
            if (uncheckedHost != null) {
                HostNames.check((X509Certificate) engine.getSession().getPeerCertificates()[0], uncheckedHost);
            }
        } catch (CertificateException e) {
            throw new SSLException(e.getMessage(), e);
        }
        established = true;
    }

    @Override
    public boolean isEstablished() {
        return established;
    }

    @Override
    public boolean isInboundDone() {
        return inboundDone;
    }

    @Override
    public void closeOutbound() {
        engine.closeOutbound();
    }

    @Override
    public SSLSession session() {
        return engine.getSession();
    }

    @Override
    public @Nullable String applicationProtocol() {
        String agreed = engine.getApplicationProtocol();
        return agreed == null || agreed.isEmpty() ? null : agreed;
    }

    /** Another provider's engine may hold native memory and descriptors until both its directions are done. */
    @Override
    public void release() {
        if (engine.getClass().getModule() == SSLEngine.class.getModule()) {
            return;
        }
        try {
            engine.closeOutbound();
            if (!engine.isOutboundDone()) {
                engine.wrap(ByteBuffer.allocate(0), ByteBuffer.allocate(ROOM_BYTES));
            }
            engine.closeInbound();
        } catch (SSLException noCloseNotify) {
            // The close reason has said so.
        }
    }

    /** Returns whether there were any. */
    private boolean runTasks() {
        boolean ran = false;
        for (Runnable task = engine.getDelegatedTask(); task != null; task = engine.getDelegatedTask()) {
            task.run();
            ran = true;
        }
        return ran;
    }

    /** Where the engine is to put what it makes of so many bytes. */
    private static ByteBuffer targetFor(int size, Buffer out) {
        return size > MAX_COPIED_BYTES
                ? BUFFERS.room(out, ROOM_BYTES)
                : SCRATCH.get().clear();
    }

    private static void account(SSLEngineResult result, Buffer in, ByteBuffer target, Buffer out) {
        in.skip(result.bytesConsumed());
        BUFFERS.append(out, target, result.bytesProduced());
    }
}
