package io.grpc.testing.integration;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.gyre.grpc.GyreChannelBuilder;
import io.gyre.grpc.GyreServerBuilder;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** grpc-java's own suite, with Gyre at either end and at both. It is in that package to learn the server's address. */
@RunWith(Parameterized.class)
public class GyreInteropTest extends AbstractInteropTest {
    /** Which ends are Gyre's. */
    public enum Ends {
        SERVER,
        CLIENT,
        BOTH
    }

    private final Ends ends;

    public GyreInteropTest(Ends ends) {
        this.ends = ends;
    }

    @Parameterized.Parameters(name = "{0}")
    public static Ends[] ends() {
        return Ends.values();
    }

    @Override
    protected ServerBuilder<?> getServerBuilder() {
        var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        ServerBuilder<?> builder =
                ends == Ends.CLIENT ? NettyServerBuilder.forAddress(address) : GyreServerBuilder.forAddress(address);
        return builder.maxInboundMessageSize(MAX_MESSAGE_SIZE);
    }

    @Override
    protected ManagedChannelBuilder<?> createChannelBuilder() {
        ManagedChannelBuilder<?> builder = ends == Ends.SERVER
                ? NettyChannelBuilder.forAddress(getListenAddress())
                : GyreChannelBuilder.forAddress(getListenAddress());
        return builder.usePlaintext().maxInboundMessageSize(MAX_MESSAGE_SIZE);
    }

    /** Those come from OpenCensus, which is no part of a transport. */
    @Override
    protected boolean metricsExpected() {
        return false;
    }
}
