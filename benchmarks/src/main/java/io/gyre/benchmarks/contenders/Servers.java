package io.gyre.benchmarks.contenders;

import io.gyre.loop.TransportKind;
import io.gyre.tls.TlsEngine;
import io.netty.handler.ssl.SslProvider;

/** One contender's servers, which share its loops. */
@FunctionalInterface
public interface Servers {
    /** Starts one, and returns its port. */
    int bind(Service service) throws Exception;

    /** Starts a contender's loops. */
    static Servers of(Contender contender, Setup setup) {
        return switch (contender) {
            case GYRE, GYRE_NO_FLAG -> new GyreServers(TransportKind.AUTO, TlsEngine.AUTO, setup);
            case GYRE_JDK_TLS -> new GyreServers(TransportKind.AUTO, TlsEngine.JDK, setup);
            case NETTY_JDK_TLS -> new NettyServers(NettyIo.of(contender), SslProvider.JDK, setup);
            case GYRE_EPOLL -> new GyreServers(TransportKind.EPOLL, TlsEngine.AUTO, setup);
            case NETTY_EPOLL, NETTY_URING, NETTY_NIO ->
                new NettyServers(NettyIo.of(contender), SslProvider.OPENSSL, setup);
            case ACTIVEJ -> new ActiveJServers();
            case NGINX -> new NginxServers(setup);
            case VERTX -> new VertxServers();
            case THREADS, EXECUTOR -> new ThreadServers();
        };
    }
}
