package io.gyre.spi.stream;

import io.gyre.channel.Connection;
import org.jspecify.annotations.Nullable;

/**
 * A stage or handler that at times would only pass its input on to another connection, which also has one. If nothing
 * below either of them looks at bytes, the engine may do that for it, so that they never reach the heap. It belongs to
 * the loop.
 */
public interface Relay {
    /** Where the next bytes would be written as they are, with nothing of its own ahead of them; or null. */
    @Nullable
    Connection relayTarget();

    /** For how many bytes that holds. */
    long relayBytes();

    /** So many have been sent there. */
    void onRelayed(int count);
}
