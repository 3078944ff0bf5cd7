package io.gyre.contract.support;

import io.gyre.contract.support.Descriptors.Descriptor;
import io.gyre.internal.loop.Reactor;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.tls.spi.Engine;
import java.lang.reflect.Field;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Closes each test's rigs, and fails the test if it has left a descriptor, or one of Gyre's threads, incomplete
 * futures, connections, pooled arrays or budgeted bytes. It looks at the whole JVM, which must run one test at a time.
 */
public final class LeakCheck implements BeforeEachCallback, AfterEachCallback {
    /** The JUnit setting for how long things may take to end, as an ISO 8601 duration. */
    public static final String PATIENCE = "gyre.leaks.patience";

    /** What the JDK opens on first use and keeps. */
    private static final Pattern JDK_FILES = Pattern.compile(".*(\\.jar|/lib/modules|/lib/ct\\.sym)|/dev/u?random");

    private Set<Descriptor> descriptorsBefore;
    private long sharedBudgetBefore;

    /** JUnit calls it. The first wait of a virtual thread on a socket opens descriptors that the JDK keeps. */
    public LeakCheck() throws Exception {
        try (var listener = new ServerSocket(0, 1, Rig.LOOPBACK)) {
            var accepting = OffLoop.start(listener::accept);
            OffLoop.awaitWaiting(accepting.thread());
            new Socket(Rig.LOOPBACK, listener.getLocalPort()).close();
            accepting.result().close();
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        descriptorsBefore = Descriptors.open();
        sharedBudgetBefore = MemoryBudget.SHARED.totalBytes();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        List<Census.Entry> entries = new ArrayList<>();
        try {
            Rig.closeAll();
        } finally {
            entries.addAll(Census.take());
        }
        CensusAgent.checkWorks();
        Duration patience = context.getConfigurationParameter(PATIENCE, Duration::parse)
                .orElse(Duration.ofSeconds(Rig.PATIENCE_SECONDS));
        long deadline = System.nanoTime() + patience.toNanos();
        for (Set<String> leaks = leaks(entries); !leaks.isEmpty(); leaks = leaks(entries)) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("The test has left:\n" + String.join("\n", leaks));
            }
            Thread.sleep(1);
            entries.addAll(Census.take());
        }
    }

    private Set<String> leaks(List<Census.Entry> entries) {
        Set<String> leaks = new TreeSet<>();
        for (Census.Entry entry : entries) {
            switch (entry.thing()) {
                case Thread thread when thread.isAlive() -> leaks.add("the thread " + thread.getName());
                case Future<?> future when !future.isDone() -> leaks.add("a future from " + entry.origin());
                case Reactor reactor -> {
                    long budgetBefore = reactor.budget == MemoryBudget.SHARED ? sharedBudgetBefore : 0;
                    addUnlessZero(leaks, reactor.connections.get(), "connections", reactor);
                    addUnlessZero(leaks, reactor.pool.bytesInUse(), "pooled bytes", reactor);
                    addUnlessZero(leaks, reactor.budget.totalBytes() - budgetBefore, "budget bytes", reactor);
                }
                case Engine engine when holdsNativeMemory(engine) -> leaks.add("a native TLS engine");
                default -> {}
            }
        }
        for (Descriptor descriptor : Descriptors.openedSince(descriptorsBefore)) {
            if (!JDK_FILES.matcher(descriptor.target()).matches()) {
                leaks.add("a descriptor for " + descriptor.target());
            }
        }
        return leaks;
    }

    private static boolean holdsNativeMemory(Engine engine) {
        try {
            Field address = engine.getClass().getDeclaredField("ssl");
            address.setAccessible(true);
            return address.getLong(engine) != 0;
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    private static void addUnlessZero(Set<String> leaks, long count, String what, Reactor reactor) {
        if (count != 0) {
            leaks.add(count + " " + what + " on " + reactor.thread.getName());
        }
    }
}
