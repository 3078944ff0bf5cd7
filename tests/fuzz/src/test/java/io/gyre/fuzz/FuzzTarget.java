package io.gyre.fuzz;

import java.util.function.BiPredicate;

/** Jazzer's way in to the {@link DecoderProperty}. Its one argument names the decoder. */
public final class FuzzTarget {
    private static BiPredicate<String, byte[]> property;
    private static String decoder;

    private FuzzTarget() {}

    /** Lists the names. */
    public static void main(String[] arguments) {
        Decoders.BY_NAME.keySet().forEach(System.out::println);
    }

    public static void fuzzerInitialize(String[] arguments) {
        property = CountingLoader.loadProperty();
        decoder = arguments[0];
    }

    public static void fuzzerTestOneInput(byte[] tape) {
        var _ = property.test(decoder, tape);
    }
}
