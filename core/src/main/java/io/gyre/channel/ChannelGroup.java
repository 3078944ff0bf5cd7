package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline.Converter;
import io.gyre.internal.broadcast.Topic;
import io.gyre.internal.pipeline.Layer;
import io.gyre.internal.pipeline.StageLayer;
import io.gyre.spi.loop.Checks;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Channels, on any loops, that can be written to all at once. A broadcast is encoded once, wakes each loop once, and
 * keeps its order among each member's other writes. A member that closes or is upgraded leaves by itself. Every method
 * may be called from any thread.
 *
 * <p>The encoded bytes go where each member's codec writes, past the stages above that. So the group is given the
 * same encoding as its members have, and that must not depend on the connection.
 */
public final class ChannelGroup<O> {
    private static final int MAX_JOINED_BYTES = 64 * 1024;

    /** What to do about a member that has fallen too far behind. */
    public enum WhenSlow {
        /** Abort it, so that nobody misses a message unawares. */
        ABORT,
        /** Leave out broadcasts until it has caught up. For news that the next message replaces. */
        SKIP
    }

    /**
     * A group's limits. An immutable value.
     *
     * @param whenSlow what to do about a slow member
     * @param maxBacklogBytes a member is slow when more than this waits because its peer is not reading
     * @param maxPendingBytes how far the loops may fall behind the broadcasts before more are refused
     */
    public record Policy(WhenSlow whenSlow, long maxBacklogBytes, long maxPendingBytes) {
        /** Aborts members that are 1 MiB behind, and lets the loops be 16 MiB behind. */
        public static final Policy DEFAULT = new Policy(WhenSlow.ABORT, 1L << 20, 16L << 20);

        /** Checks the values. */
        public Policy {
            Objects.requireNonNull(whenSlow, "whenSlow");
            Checks.atLeast("maxBacklogBytes", maxBacklogBytes, 0);
            Checks.atLeast("maxPendingBytes", maxPendingBytes, Topic.HIGH_WATER_BYTES);
        }

        /** This policy with another treatment of slow members. */
        public Policy whenSlow(WhenSlow action) {
            return new Policy(action, maxBacklogBytes, maxPendingBytes);
        }

        /** This policy with another limit on a member's backlog. */
        public Policy maxBacklogBytes(long bytes) {
            return new Policy(whenSlow, bytes, maxPendingBytes);
        }

        /** This policy with another limit on how far the loops may fall behind. */
        public Policy maxPendingBytes(long bytes) {
            return new Policy(whenSlow, maxBacklogBytes, bytes);
        }
    }

    private final Supplier<? extends Codec<?, ?>> codecs;
    private final Converter<O, List<Payload>> encoder;
    private final Topic topic;

    private ChannelGroup(Supplier<? extends Codec<?, ?>> codecs, Converter<O, List<Payload>> encoder, Policy policy) {
        this.codecs = codecs;
        this.encoder = encoder;
        topic = new Topic(Objects.requireNonNull(policy, "policy"));
    }

    /** A group whose members' pipelines end with a codec like the supplied ones, such as {@code Codecs::lines}. */
    public static <O> ChannelGroup<O> of(Supplier<? extends Codec<?, O>> codec) {
        return of(codec, Policy.DEFAULT);
    }

    /** As {@link #of(Supplier)}, with other limits. */
    public static <O> ChannelGroup<O> of(Supplier<? extends Codec<?, O>> codec, Policy policy) {
        return of(codec, message -> message, policy);
    }

    /** A group whose members' pipelines have such a codec, and above it a {@code map} that encodes like this. */
    public static <O, F> ChannelGroup<O> of(Supplier<? extends Codec<?, F>> codec, Converter<O, F> encode) {
        return of(codec, encode, Policy.DEFAULT);
    }

    /** As {@link #of(Supplier, ChannelPipeline.Converter)}, with other limits. */
    public static <O, F> ChannelGroup<O> of(
            Supplier<? extends Codec<?, F>> codec, Converter<O, F> encode, Policy policy) {
        Objects.requireNonNull(codec, "codec");
        Objects.requireNonNull(encode, "encode");
        return new ChannelGroup<>(codec, message -> joined(codec.get().encodeApart(encode.convert(message))), policy);
    }

    /** As one value, a message is copied towards the kernel once for all members. */
    private static List<Payload> joined(List<Payload> parts) {
        var head = (Buffer) parts.getFirst();
        int next = 1;
        for (;
                next < parts.size() && parts.get(next) instanceof Bytes bytes && bytes.size() <= MAX_JOINED_BYTES;
                next++) {
            head.write(bytes);
        }
        return Stream.concat(
                        Stream.of(head.readBytes(head.size())), parts.stream().skip(next))
                .toList();
    }

    /**
     * Adds a channel, which gets every later broadcast. Returns false if it is a member already, or closed.
     *
     * @throws IllegalArgumentException if its codec does not {@linkplain Codec#encodesLike encode like} the group's
     */
    public boolean add(Channel<O> channel) {
        Layer<?, O> member = Layer.of(channel);
        return topic.add(member, encodedLayerOf(member));
    }

    /** Where the member's own codec writes, or if it has none its topmost byte layer. */
    @SuppressWarnings("unchecked") // that is what a byte layer takes
    private Layer<?, Payload> encodedLayerOf(Layer<?, ?> member) {
        Layer<?, ?> layer = member;
        for (; !layer.isByteLayer(); layer = ((StageLayer<?, ?, ?, ?>) layer).below()) {
            if (layer.channel() instanceof Codec<?, ?> codec) {
                Codec<?, ?> own = codecs.get();
                if (!own.encodesLike(codec)) {
                    throw new IllegalArgumentException("this group encodes with a "
                            + own.getClass().getName() + ", and " + member + " in another way, with a "
                            + codec.getClass().getName());
                }
                return codec.layer.target();
            }
        }
        return (Layer<?, Payload>) layer;
    }

    /** Removes a channel, which still gets the earlier broadcasts. Returns whether it was a member. */
    public boolean remove(Channel<O> channel) {
        return topic.remove(channel.connection());
    }

    /** How many members there are. */
    public int size() {
        return topic.size();
    }

    /** The members at this moment. */
    @SuppressWarnings("unchecked") // add takes no others
    public List<Channel<O>> members() {
        return topic.members().stream().map(member -> (Channel<O>) member).toList();
    }

    /**
     * Writes a message to every member.
     *
     * @throws IllegalArgumentException if it cannot be encoded
     * @throws IllegalStateException if the loops are {@code maxPendingBytes} behind; see {@link #isWritable}
     */
    public void broadcast(O message) {
        append(message, 0);
    }

    /** As {@link #broadcast(Object)}, to every member but one, such as the message's author. */
    public void broadcast(O message, Channel<O> except) {
        append(message, except.connection().id());
    }

    /** Whether the loops keep up with the broadcasts. If not, producers should wait for {@link #drained}. */
    public boolean isWritable() {
        return topic.isWritable();
    }

    /** Completes when the broadcasts so far are in every member's output. It never waits for a peer. */
    public CompletableFuture<@Nullable Void> drained() {
        return topic.drained();
    }

    private void append(O message, long exceptId) {
        List<Payload> parts;
        try {
            parts = encoder.convert(Objects.requireNonNull(message, "message"));
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalArgumentException("the message cannot be encoded", e);
        }
        topic.append(parts, exceptId);
    }
}
