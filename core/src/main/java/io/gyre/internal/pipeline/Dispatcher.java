package io.gyre.internal.pipeline;

import io.gyre.channel.BadInputException;

/** A stage at the top of a pipeline that hands its messages to other threads. Only the loop calls it, unless it says so. */
public interface Dispatcher {
    /** It has become part of the live pipeline. */
    void onInstalled();

    /** An upgrade is taking it out. */
    default void onRemoved() {}

    /** The channel has been settled, whatever its state. */
    default void onSettled() {}

    /** Takes it on itself to close the channel for bad input, once what came before has been answered. */
    void deferClose(BadInputException cause);

    /** Whether it has work left. That may yet pause or write, so the channel must not end by itself. */
    default boolean isBehind() {
        return false;
    }

    /** Whether it bounds the channel's output by itself, so that no limit needs to. */
    default boolean boundsOutput() {
        return false;
    }

    /** Whether nothing past the current message has been decoded, and will not be. Any thread may ask. */
    default boolean isBetweenMessages() {
        return false;
    }

    /** Any thread has asked for a pause or a resume. Returns whether it deals with that by itself. */
    default boolean takesPause(boolean on) {
        return false;
    }

    /** Another thread than the loop's is about to write a message of about this size. */
    default void beforeRemoteWrite(int bytes) {}
}
