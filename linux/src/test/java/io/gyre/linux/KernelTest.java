package io.gyre.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(
        value = OS.LINUX,
        architectures = {"amd64", "aarch64"})
class KernelTest {
    @Test
    void touchingOneByteOfALoopsMemoryTakesNoHugePage() throws Exception {
        int length = 8 << 20;
        long address = Kernel.UNCHECKED.map(length, -1, 0);
        try {
            Memory.putInt(address + length / 2, 1);
            String mapping = Stream.of(
                            Files.readString(Path.of("/proc/self/smaps")).split("\n(?=\\p{XDigit}+-)", -1))
                    .filter(text -> Long.parseUnsignedLong(text.split("[- ]", 3)[1], 16) > address)
                    .findFirst()
                    .orElseThrow();
            assertThat(mapping).containsPattern("AnonHugePages: +0 kB");
            // The flag holds whatever the system's setting is, if the kernel has such pages at all.
            assertThat(mapping.contains(" nh")).isEqualTo(Files.exists(Path.of("/sys/kernel/mm/transparent_hugepage")));
        } finally {
            Kernel.UNCHECKED.unmap(address, length);
        }
    }
}
