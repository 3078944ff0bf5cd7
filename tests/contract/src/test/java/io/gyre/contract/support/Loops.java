package io.gyre.contract.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.linux.EpollProvider;
import io.gyre.linux.UringProvider;
import io.gyre.loop.EventLoop;
import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.channels.Selector;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;

/** What the tests of the event loop share. */
public final class Loops {
    public static final Initializer ECHO = p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write(line));

    /** Is told of each call to a transport, by the method's name, before the call is made. */
    public interface Spy {
        void before(String method) throws Exception;
    }

    private Loops() {}

    public static void assertEchoes(Socket client) throws IOException {
        Wire.write(client, "ping\n");
        assertThat(Wire.readLine(client)).isEqualTo("ping");
    }

    public static InetSocketAddress address(Server server) {
        return new InetSocketAddress(Rig.LOOPBACK, server.port());
    }

    /** Cuts a long count short on the cramped setups, which differ from the others only in their I/O. */
    public static int rounds(Rig rig, int count) {
        return rig.setup.cramped ? count / 100 : count;
    }

    /** Waits for a timer of the given delay, and so for all that were due before it. */
    public static void awaitTimer(EventLoop loop, long millis) throws Exception {
        var fired = new CompletableFuture<Void>();
        loop.schedule(() -> fired.complete(null), millis, MILLISECONDS);
        Rig.await(fired);
    }

    /** Runs a task again and again, each time by the given means, until that is rejected. */
    public static void forEver(Consumer<Runnable> submit, Runnable task) {
        submit.accept(() -> {
            task.run();
            try {
                forEver(submit, task);
            } catch (RejectedExecutionException ended) {
                // That is how it stops.
            }
        });
    }

    /** The rig's real transport, with a spy in front. */
    public static TransportProvider spiedOn(Rig rig, Spy spy) {
        return intercepted(rig, (real, method, arguments) -> {
            spy.before(method.getName());
            return method.invoke(real, arguments);
        });
    }

    /** The rig's transport, each of whose calls goes to a handler that is given the real one. */
    public static TransportProvider intercepted(Rig rig, InvocationHandler handler) {
        TransportProvider real = switch (rig.setup) {
            case NIO, NIO_CRAMPED -> Internals.nio(512, Selector::open);
            case EPOLL, EPOLL_CRAMPED -> new EpollProvider();
            case IO_URING -> new UringProvider();
            case IO_URING_CRAMPED -> Setup.TINY_RING;
        };
        return new TransportProvider() {
            @Override
            public String name() {
                return real.name();
            }

            @Override
            public Transport open() throws IOException {
                Transport transport = real.open();
                return (Transport) Proxy.newProxyInstance(
                        Transport.class.getClassLoader(), new Class<?>[] {Transport.class}, (_, method, arguments) -> {
                            try {
                                // The real transport would not recognise a sibling behind its spy.
                                return method.getName().equals("accepts")
                                        ? true
                                        : handler.invoke(transport, method, arguments);
                            } catch (InvocationTargetException e) {
                                throw e.getCause();
                            }
                        });
            }
        };
    }
}
