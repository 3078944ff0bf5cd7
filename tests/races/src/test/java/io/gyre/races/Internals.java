package io.gyre.races;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.InvocationTargetException;

/** Reaches the private members that a race needs, so that the product has no hooks for it. */
public final class Internals {
    private Internals() {}

    @FunctionalInterface
    public interface Reflection<T> {
        T run() throws ReflectiveOperationException;
    }

    public static <T extends AccessibleObject> T open(Reflection<T> finder) {
        T member = use(finder);
        member.setAccessible(true);
        return member;
    }

    public static <T> T use(Reflection<T> reflection) {
        try {
            return reflection.run();
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the races need a member that has changed", e);
        }
    }
}
