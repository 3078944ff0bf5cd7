package io.gyre.tls.spi;

import java.util.List;
import javax.net.ssl.SSLException;

/** Makes engines that share their settings, and resume each other's sessions. Any thread may call it. */
public interface EngineFactory {
    /** A server's engine. It chooses the first of the protocols that the client offers, or else none. */
    Engine server(String serverName, List<String> protocols) throws SSLException;

    /** A client's engine, for a server that must have the name or address {@code host}. */
    Engine client(String host, int port, List<String> protocols) throws SSLException;
}
