package io.gyre.benchmarks.contenders;

import io.gyre.loop.TransportKind;

/** One contender's servers, which share its loops. */
@FunctionalInterface
public interface Servers {
    /** Starts one, and returns its port. */
    int bind(Service service) throws Exception;

    /** Starts a contender's loops. */
    static Servers of(Contender contender, Setup setup) {
        return switch (contender) {
            case GYRE, GYRE_NO_FLAG -> new GyreServers(TransportKind.AUTO, setup);
            case GYRE_EPOLL -> new GyreServers(TransportKind.EPOLL, setup);
            case NETTY_EPOLL, NETTY_URING, NETTY_NIO -> new NettyServers(NettyIo.of(contender), setup);
            case ACTIVEJ -> new ActiveJServers();
            case NGINX -> new NginxServers(setup);
            case VERTX -> new VertxServers();
            case THREADS, EXECUTOR -> new ThreadServers();
        };
    }
}
