package io.gyre.http.internal.server;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Bounds the requests that a server handles beside earlier ones of the same connection. Each will make a response whose
 * size nobody knows yet, so a few clients could otherwise have the heap filled at once. Any thread may call it.
 */
public final class PipeliningLimit {
    /** What a response is taken to need on a connection that has yet to take one. */
    public static final int FIRST_RESPONSES_BYTES = 512 * 1024;

    public static final int MIN_RESPONSE_BYTES = 16 * 1024;

    private static final long LIMIT_BYTES = Runtime.getRuntime().maxMemory() / 8;

    private final AtomicLong reservedBytes = new AtomicLong();

    public boolean tryReserve(long bytes) {
        return reservedBytes.getAndUpdate(sum -> sum < LIMIT_BYTES ? sum + bytes : sum) < LIMIT_BYTES;
    }

    public boolean hasRoom() {
        return reservedBytes.get() < LIMIT_BYTES;
    }

    public void reserve(long bytes) {
        reservedBytes.addAndGet(bytes);
    }

    public void release(long bytes) {
        if (bytes != 0) {
            reservedBytes.addAndGet(-bytes);
        }
    }
}
