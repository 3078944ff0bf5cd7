package io.gyre.soak;

import com.sun.management.UnixOperatingSystemMXBean;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** Measures what this process holds. */
final class Gauges {
    private static final UnixOperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(UnixOperatingSystemMXBean.class);
    private static final Path STATUS = Path.of("/proc/self/status");

    /** Besides the heap, what grows whenever the JIT compiler happens to get its turn. */
    private static final List<String> UNCOUNTED = List.of("Java Heap", "Code", "Compiler", "Arena Chunk");

    private Gauges() {}

    static long maxDescriptors() {
        return SYSTEM.getMaxFileDescriptorCount();
    }

    static Sample sample(Tally tally, List<EventLoop> loops) throws IOException, JMException {
        Map<Figure, Long> figures = tally.snapshot();
        for (EventLoop loop : loops) {
            CompletableFuture.runAsync(() -> addLoop(loop, figures), loop).join();
        }
        figures.put(Figure.BUDGET_BYTES, MemoryBudget.SHARED.totalBytes());
        // Before the collection, whose cleaners could close descriptors that were leaked.
        figures.put(Figure.DESCRIPTORS, SYSTEM.getOpenFileDescriptorCount());
        figures.put(Figure.HEAP_BYTES, liveHeapBytes());
        figures.put(Figure.NATIVE_BYTES, nativeBytes());
        figures.put(Figure.RESIDENT_BYTES, residentBytes());
        figures.put(Figure.CPU_MILLIS, SYSTEM.getProcessCpuTime() / 1_000_000);
        return new Sample(figures);
    }

    private static void addLoop(EventLoop loop, Map<Figure, Long> figures) {
        ArrayPool pool = Reactor.of(loop).pool;
        figures.merge(Figure.OPEN, (long) loop.connections(), Long::sum);
        figures.merge(Figure.POOL_USED_BYTES, pool.bytesInUse(), Long::sum);
        figures.merge(Figure.POOL_FREE_BYTES, (long) pool.bytesFree(), Long::sum);
    }

    /** As the collector left it, so what the loops have allocated since does not count. */
    private static long liveHeapBytes() {
        System.gc();
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(pool -> pool.getCollectionUsage() != null)
                .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                .sum();
    }

    private static long nativeBytes() throws JMException {
        String summary = diagnose("vmNativeMemory", "summary", "scale=b");
        long bytes = number("Total: reserved=\\d+, committed=(\\d+)", summary);
        for (String category : UNCOUNTED) {
            bytes -= number("- +" + category + " \\(reserved=\\d+, committed=(\\d+)", summary);
        }
        return bytes;
    }

    /** It also sees memory that was mapped behind the JVM's back. What malloc merely keeps is returned first. */
    private static long residentBytes() throws IOException, JMException {
        if (!Files.exists(STATUS)) {
            return 0;
        }
        diagnose("systemTrimNativeHeap");
        return 1024 * number("VmRSS:\\s+(\\d+) kB", Files.readString(STATUS));
    }

    private static String diagnose(String command, String... arguments) throws JMException {
        boolean bare = arguments.length == 0;
        return (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(
                        new ObjectName("com.sun.management:type=DiagnosticCommand"),
                        command,
                        bare ? new Object[0] : new Object[] {arguments},
                        bare ? new String[0] : new String[] {String[].class.getName()});
    }

    private static long number(String pattern, String text) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        if (!matcher.find()) {
            throw new IllegalStateException("found no " + pattern + " in: " + text);
        }
        return Long.parseLong(matcher.group(1));
    }
}
