package io.gyre.channel;

import java.util.Objects;

/** The key of a typed value on a {@link Connection}. Keys are compared by identity; keep them in constants. */
@SuppressWarnings("UnusedTypeParameter") // it types the values that Connection keeps under this key
public final class Attribute<T> {
    private final String name;

    private Attribute(String name) {
        this.name = name;
    }

    /** A new key. The name is only for people. Any thread may call it. */
    public static <T> Attribute<T> named(String name) {
        return new Attribute<>(Objects.requireNonNull(name, "name"));
    }

    @Override
    public String toString() {
        return name;
    }
}
