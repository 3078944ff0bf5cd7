package io.gyre.loop;

import io.gyre.internal.log.Log;
import io.gyre.internal.loop.HeapRecovery;
import io.gyre.spi.loop.Environment;
import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/** Starts a group's loops, all on one transport. */
record LoopStarter(String name, int count, LoopSettings settings, TransportProvider nio) {
    /** Running loops, and the name of their transport. */
    record Started(List<EventLoop> loops, String transport) {}

    private record WithoutDrawback(TransportProvider provider) implements TransportProvider {
        @Override
        public String name() {
            return provider.name();
        }

        @Override
        public Transport open() throws IOException {
            Transport transport = provider.open();
            String drawback = transport.drawback();
            if (drawback != null) {
                transport.close();
                throw new IOException(drawback);
            }
            return transport;
        }
    }

    Started start(TransportKind wanted) {
        var refusals = new StringJoiner("; ");
        List<TransportKind> candidates = wanted == TransportKind.AUTO
                ? List.of(TransportKind.IO_URING, TransportKind.EPOLL, TransportKind.NIO)
                : List.of(wanted);
        var failure = new IOException();
        for (TransportKind kind : candidates) {
            try {
                Started started =
                        tryToStart(wanted == TransportKind.AUTO ? new WithoutDrawback(find(kind)) : find(kind));
                if (wanted == TransportKind.AUTO) {
                    String reason = refusals.length() == 0 ? "the first choice" : refusals.toString();
                    Log.log(Level.INFO, name + " runs on " + kind + " (" + reason + ")", null);
                }
                return started;
            } catch (IOException e) {
                boolean same = Objects.equals(e.getMessage(), failure.getMessage());
                refusals.add("no " + kind + (same ? " either" : ": " + e.getMessage()));
                failure = e;
            }
        }
        throw new UncheckedIOException(name + " cannot start: " + refusals, failure);
    }

    Started start(TransportProvider provider) {
        try {
            return tryToStart(provider);
        } catch (IOException e) {
            throw new UncheckedIOException(name + " cannot start: no " + provider.name() + ": " + e.getMessage(), e);
        }
    }

    private TransportProvider find(TransportKind kind) throws IOException {
        if (kind == TransportKind.NIO) {
            return nio;
        }
        for (var provider : ServiceLoader.load(TransportProvider.class, TransportProvider.class.getClassLoader())) {
            if (provider.name().equals(kind.toString())) {
                return provider;
            }
        }
        throw new IOException("gyre-linux is not on the class path or module path");
    }

    private Started tryToStart(TransportProvider provider) throws IOException {
        List<CompletableFuture<EventLoop>> starting = IntStream.range(0, count)
                .mapToObj(index -> EventLoop.start(name + "-" + index, provider, settings))
                .toList();
        // Both take tens of milliseconds in a new JVM, so they go side by side.
        Log.prepare();
        HeapRecovery.prepare();
        List<EventLoop> loops = new ArrayList<>();
        Throwable failure = null;
        for (CompletableFuture<EventLoop> loop : starting) {
            try {
                Environment.current().beforeWaitingFor(loop, Transport.FOREVER);
                loops.add(loop.join());
            } catch (CompletionException e) {
                failure = e.getCause();
            }
        }
        if (failure != null) {
            loops.forEach(loop -> loop.shutdown(0));
            throw failure instanceof IOException e ? e : new IOException(failure.toString(), failure);
        }
        return new Started(List.copyOf(loops), provider.name());
    }
}
