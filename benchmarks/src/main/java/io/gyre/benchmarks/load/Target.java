package io.gyre.benchmarks.load;

import io.gyre.benchmarks.contenders.Setup;
import io.gyre.loop.EventLoopGroup;
import io.gyre.tls.Trust;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * Where a load goes, and where it runs.
 *
 * @param loop the load's loop
 * @param ports the server's, one for each script
 * @param trust who signed its certificate
 */
public record Target(EventLoopGroup loop, List<Integer> ports, Trust trust) {
    /** The servers' certificates have this name too. */
    public static final String ANY_NAME = "*.scoreboard.test";

    InetSocketAddress address(int index) {
        return new InetSocketAddress(InetAddress.ofLiteral(Setup.HOST), ports.get(index % ports.size()));
    }
}
