package io.gyre.internal;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Lets the engine at what a public type does not show. The type offers an accessor while it is initialised. */
public final class Bridge {
    private static final Map<Class<?>, Object> ACCESSORS = new ConcurrentHashMap<>();

    private Bridge() {}

    public static <T> void offer(Class<T> type, T accessor) {
        ACCESSORS.put(type, accessor);
    }

    /** The accessor that {@code owner} offers. Keep it in a constant, where calling it costs nothing. */
    public static <T> T open(Class<?> owner, Class<T> type) {
        try {
            Class.forName(owner.getName());
        } catch (ClassNotFoundException impossible) {
            throw new LinkageError(owner.getName(), impossible);
        }
        return type.cast(Objects.requireNonNull(ACCESSORS.get(type)));
    }
}
