package io.gyre.channel;

/**
 * Receives a channel's messages of type {@code I} and answers with messages of type {@code O}. One channel's callbacks
 * run on its loop, one at a time and never nested, so they need no locks and, unless they are offloaded, must not
 * block. What a callback throws goes to {@link #onError}.
 */
@FunctionalInterface
public interface ChannelHandler<I, O> {
    /** The channel is ready. It comes before any message. */
    default void onOpen(Channel<O> channel) throws Exception {}

    /** A message has arrived. If it is a {@code Buffer}, what is left unread in it is there again the next time. */
    void onRead(Channel<O> channel, I message) throws Exception;

    /** The channel has room for output again. */
    default void onWritable(Channel<O> channel) throws Exception {}

    /** A stage has something to report, such as that the channel is idle. */
    default void onEvent(Channel<O> channel, Event event) throws Exception {}

    /** The peer will send no more, and all that it sent has been delivered. Override it to stay half-open. */
    default void onEof(Channel<O> channel) throws Exception {
        channel.close();
    }

    /** The server or the loop is shutting down. Override it to finish work or say goodbye before closing. */
    default void onDrain(Channel<O> channel) throws Exception {
        channel.close();
    }

    /**
     * A callback or a stage threw. If this returns, the channel goes on. If it throws, as it does by default, the
     * exception is logged and the channel closes. After a {@link BadInputException} the channel closes either way, but
     * sends what is written here first.
     */
    default void onError(Channel<O> channel, Exception cause) throws Exception {
        throw cause;
    }

    /**
     * The connection has ended. It comes exactly once, and last; without an {@code onOpen} if a stage's handshake
     * failed.
     */
    default void onClose(Channel<O> channel, CloseReason reason) throws Exception {}
}
