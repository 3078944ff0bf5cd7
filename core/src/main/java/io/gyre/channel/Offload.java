package io.gyre.channel;

import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.VirtualThreads;
import java.util.Objects;
import java.util.concurrent.Executor;

/**
 * Where offloaded or blocking code runs, and how far decoding may run ahead of it. When a channel's mailbox reaches
 * either limit, reading pauses until it is half empty. An immutable value, which many channels may share.
 *
 * @param executor runs the code; if it rejects a channel's work, that channel closes
 * @param maxMessages how many messages a mailbox holds, the one being handled included
 * @param maxBytes how many bytes they may have taken on the wire; one message of any size always fits
 */
public record Offload(Executor executor, int maxMessages, int maxBytes) {
    private static final Offload VIRTUAL = on(VirtualThreads::execute);

    /** Checks the values. */
    public Offload {
        Objects.requireNonNull(executor, "executor");
        Checks.positive("maxMessages", maxMessages);
        Checks.positive("maxBytes", maxBytes);
    }

    /** On virtual threads, with mailboxes of 128 messages and 256 KiB. */
    public static Offload virtualThreads() {
        return VIRTUAL;
    }

    /** On the given executor, whose {@code execute} must not block, with mailboxes of 128 messages and 256 KiB. */
    public static Offload on(Executor executor) {
        return new Offload(executor, 128, 256 * 1024);
    }

    /** These settings with another limit on messages. */
    public Offload maxMessages(int messages) {
        return new Offload(executor, messages, maxBytes);
    }

    /** These settings with another limit on bytes. */
    public Offload maxBytes(int bytes) {
        return new Offload(executor, maxMessages, bytes);
    }

    /**
     * These settings, but nothing is decoded until the last message has been handled. That lets the code call
     * {@link Channel#upgrade}. During admission it is always so, for the sake of {@link Channel#admit}.
     */
    public Offload noReadAhead() {
        return maxMessages(1);
    }
}
