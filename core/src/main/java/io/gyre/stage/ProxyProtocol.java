package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.Initializer;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.memory.MemoryAccount;
import java.time.Duration;
import java.util.Objects;

/**
 * Takes the PROXY header, of version 1 or 2, that a load balancer sends ahead of each connection. The header is
 * required, and whoever can reach the port can claim any address, so let only the balancer reach it. Any thread may
 * call the methods.
 */
public final class ProxyProtocol {
    /** What a header's field takes on the heap, beyond its value. */
    private static final int FIELD_BYTES = 64;

    private ProxyProtocol() {}

    /** As {@link #before(Duration, Initializer)}, with 10 seconds. */
    public static Initializer before(Initializer next) {
        return before(Duration.ofSeconds(10), next);
    }

    /**
     * An initializer that reads the header, stores it as {@link ProxyHeader#ATTRIBUTE}, and then builds the next
     * pipeline, which costs nothing extra from then on. A connection without a good header within the timeout is
     * closed.
     */
    public static Initializer before(Duration timeout, Initializer next) {
        Checks.positiveNanos("timeout", timeout);
        Objects.requireNonNull(next, "next");
        return pipeline -> pipeline.add(codec())
                .add(new Deadline<>(timeout) {
                    @Override
                    void onDeadline() {
                        close(CloseReason.of(
                                Kind.TIMED_OUT, "no PROXY header came within the timeout (" + timeout + ")"));
                    }

                    @Override
                    public void onRead(Channel<ProxyHeader> channel, ProxyHeader header) throws Exception {
                        long bytes = header.fields().values().stream()
                                .mapToLong(value -> FIELD_BYTES + value.size())
                                .sum();
                        if (bytes > MemoryAccount.FREE_BYTES) {
                            chargeWork(bytes);
                            channel.connection().closed().thenRun(() -> chargeWork(-bytes));
                        }
                        super.onRead(channel, header);
                    }
                })
                .handle((channel, header) -> {
                    channel.connection().set(ProxyHeader.ATTRIBUTE, header);
                    channel.upgradeTo(next);
                });
    }

    /** A new codec for the header alone. */
    public static Codec<ProxyHeader, ProxyHeader> codec() {
        return new ProxyCodec();
    }
}
