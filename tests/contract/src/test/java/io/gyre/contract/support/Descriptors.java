package io.gyre.contract.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/** This process's open descriptors, on a system that lists them. */
public final class Descriptors {
    private static final Path FOLDER = Path.of("/proc/self/fd");

    /** A descriptor. Its target is what Linux calls it, such as {@code socket:[1234]} */
    public record Descriptor(int number, String target) {
        public boolean isSocket() {
            return target.startsWith("socket:");
        }
    }

    private Descriptors() {}

    public static boolean areListed() {
        return Files.isDirectory(FOLDER);
    }

    /** Empty where they are not listed. */
    public static Set<Descriptor> open() {
        Set<Descriptor> open = new HashSet<>();
        for (String number : areListed() ? FOLDER.toFile().list() : new String[0]) {
            try {
                Path target = Files.readSymbolicLink(FOLDER.resolve(number));
                open.add(new Descriptor(Integer.parseInt(number), target.toString()));
            } catch (IOException closedMeanwhile) {
                // Then it is not open.
            }
        }
        return open;
    }

    public static Set<Descriptor> openedSince(Set<Descriptor> before) {
        Set<Descriptor> opened = open();
        opened.removeAll(before);
        return opened;
    }
}
