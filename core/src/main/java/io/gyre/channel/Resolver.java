package io.gyre.channel;

import java.net.InetAddress;
import java.util.List;

/** Finds the addresses of a name, for {@link Bootstrap#resolver}. */
@FunctionalInterface
public interface Resolver {
    /**
     * Returns the addresses, the most preferred first. It runs on a thread of its own and may block. What it throws
     * fails the connect. Several calls may run at once, also for one name.
     */
    List<InetAddress> resolve(String host) throws Exception;
}
