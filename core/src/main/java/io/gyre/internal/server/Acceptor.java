package io.gyre.internal.server;

import io.gyre.internal.connect.Lookups;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.HeapRecovery;
import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.spi.transport.Listener;
import io.gyre.spi.transport.Socket;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** One boss loop's share of accepting for a server. It belongs to that loop, except for the methods named "soon". */
final class Acceptor extends LoopResource implements Listener.Events {
    private static final Duration BACK_OFF = Duration.ofMillis(100);
    private static final long WARNING_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** A listening socket that the last of its users closes. */
    record SharedSocket(Socket socket, AtomicInteger users) {
        SharedSocket retain() {
            users.incrementAndGet();
            return this;
        }

        void release() {
            if (users.decrementAndGet() == 0) {
                socket.close();
            }
        }
    }

    private final ServerCore server;
    private final EventLoop loop;
    private final SharedSocket socket;
    private final Listener listener;

    /** The few sockets that were accepted just as the server filled up. */
    private final ArrayDeque<Socket> waiting = new ArrayDeque<>();

    private boolean backingOff;
    private boolean stopped;
    private long warnedAtNanos;

    /** Binds the first of the addresses whose family the system has. */
    static SharedSocket bind(EventLoop loop, ServerCore.Plan plan, List<SocketAddress> candidates) throws IOException {
        checkRunning(loop);
        for (SocketAddress address : candidates) {
            try {
                Socket socket = Reactor.of(loop).transport.bind(address, plan.options(), plan.backlog());
                return new SharedSocket(socket, new AtomicInteger(1));
            } catch (UnsupportedOperationException noSuchFamily) {
                // Try the next.
            } catch (IOException e) {
                throw (IOException)
                        new BindException("cannot listen on " + Lookups.describe(address) + ": " + e.getMessage())
                                .initCause(e);
            }
        }
        throw new BindException("cannot listen on " + candidates + ": this system lacks the address family");
    }

    Acceptor(ServerCore server, EventLoop loop, SharedSocket socket) throws IOException {
        checkRunning(loop);
        this.server = server;
        this.loop = loop;
        this.socket = socket;
        warnedAtNanos = loop.nanoTime() - WARNING_INTERVAL_NANOS;
        listener = Reactor.of(loop).transport.listen(socket.socket(), this);
        Reactor.of(loop).enter(this);
    }

    private static void checkRunning(EventLoop loop) throws IOException {
        if (Reactor.of(loop).isShuttingDown()) {
            throw new IOException(loop + " has shut down");
        }
    }

    void updateSoon() {
        Reactor.of(loop).submit(this::update);
    }

    void stopSoon() {
        Reactor.of(loop).submit(this::drain);
    }

    /** Serves those that wait, if there is room, and accepts more exactly if there is still room. */
    void update() {
        if (server.isStopping()) {
            drain();
        }
        if (!stopped) {
            while (!waiting.isEmpty() && server.reserve()) {
                server.serve(waiting.remove(), loop);
            }
            listener.accepting(!backingOff && waiting.isEmpty() && !server.isFull());
        }
    }

    @Override
    public void onAccepted(Socket accepted) {
        if (stopped) {
            accepted.close();
        } else {
            try {
                waiting.add(accepted);
                update();
            } catch (OutOfMemoryError e) {
                onAcceptFailed(e);
            }
        }
    }

    /** The connection is still in the kernel's queue, so trying again at once would spin. */
    @Override
    public void onAcceptFailed(Throwable cause) {
        HeapRecovery.awaitAfter(cause);
        if (backingOff || stopped) {
            return;
        }
        backingOff = true;
        update();
        loop.schedule(
                () -> {
                    backingOff = false;
                    update();
                },
                BACK_OFF);
        if (loop.nanoTime() - warnedAtNanos >= WARNING_INTERVAL_NANOS) {
            warnedAtNanos = loop.nanoTime();
            Log.warn("Accepting is paused on " + server + ", and will be tried again: " + cause.getMessage(), null);
        }
    }

    @Override
    public void onDetached() {
        socket.release();
        Reactor.of(loop).leave(this);
        server.onListenerLeft();
    }

    @Override
    protected boolean isAccepted() {
        return true;
    }

    @Override
    protected void drain() {
        if (!stopped) {
            stopped = true;
            waiting.forEach(Socket::close);
            waiting.clear();
            if (listener.detach()) {
                onDetached();
            }
        }
    }

    @Override
    protected void abandon() {
        onDetached();
    }
}
