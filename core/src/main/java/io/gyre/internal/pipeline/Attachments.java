package io.gyre.internal.pipeline;

import io.gyre.channel.Attribute;
import io.gyre.channel.CloseReason;
import io.gyre.spi.loop.GuardedFuture;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What users have attached to a connection: attributes, and waits for its end. Most have none. For any thread. */
final class Attachments {
    private final GuardedFuture<CloseReason> closed = new GuardedFuture<>();
    private final Map<Attribute<?>, Object> attributes = new HashMap<>(2);

    /** A copy, so that one caller's {@code cancel} or {@code orTimeout} does not reach the others. */
    CompletableFuture<CloseReason> closed() {
        return closed.copy();
    }

    synchronized void copyTo(Attachments child) {
        child.attributes.putAll(attributes);
    }

    void announce(CloseReason reason) {
        closed.complete(reason);
    }

    @SuppressWarnings("unchecked") // set stores only a T under an Attribute<T>
    synchronized <T> @Nullable T get(Attribute<T> attribute) {
        return (T) attributes.get(attribute);
    }

    synchronized <T> void set(Attribute<T> attribute, @Nullable T value) {
        attributes.compute(Objects.requireNonNull(attribute, "attribute"), (_, _) -> value);
    }
}
