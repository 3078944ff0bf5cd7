package io.gyre.contract.support;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Offload;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import java.net.ServerSocket;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;

/** Runs tests that leak, with this module's JUnit settings, and looks at how they fail. */
class LeakCheckTest {
    private static final Deque<AutoCloseable> LEAKED = new ArrayDeque<>();

    @Disabled("LeakCheckTest runs these")
    static class Leaky {
        private final Rig rig = new Rig(Setup.NIO);

        @Test
        void nothing() throws Exception {
            Loops.assertEchoes(rig.connect(rig.serve(Loops.ECHO)));
        }

        @Test
        void descriptor() throws Exception {
            LEAKED.push(new ServerSocket(0, 1, Rig.LOOPBACK));
        }

        @Test
        void pooledStorage() throws Exception {
            var buffer = new Buffer();
            Rig.callOn(rig.loop(), () -> {
                BUFFERS.bind(buffer, Internals.reactor(rig.loop()).pool);
                return buffer.write(new byte[1024]);
            });
        }

        @Test
        void budget() {
            var budget = Internals.reactor(rig.loop()).budget;
            budget.charge(5000);
            LEAKED.push(() -> budget.charge(-5000));
        }

        @Test
        void connection() {
            rig.group().close();
            Internals.reactor(rig.loop()).connections.incrementAndGet();
        }

        @Test
        void platformThreads() {
            forgottenGroup();
        }

        @Test
        void virtualThread() throws Exception {
            block(Offload.virtualThreads().executor());
        }

        @Test
        void futures() throws Exception {
            var group = forgottenGroup();
            var server = Rig.bind(rig.server(group, group).pipeline(Loops.ECHO));
            var client = rig.client(group)
                    .<Call<String, String>>pipeline(p -> p.add(Codecs.lines())
                            .add(Calls.<String, String>inOrder())
                            .handle((_, _) -> {}));
            var channel = Rig.await(client.connect(server.localAddress()));
            var plain = rig.client(group)
                    .<Payload>pipeline(p -> p.handle((_, _) -> {}))
                    .connect(server.localAddress());
            Rig.await(plain);
            block(group.next());

            group.terminated();
            server.closed();
            rig.server(group, group).pipeline(Loops.ECHO).bind("127.0.0.1", 0);
            client.connect(server.localAddress());
            channel.connection().closed();
            channel.drained();
            Rig.await(plain).send(Bytes.EMPTY);
            new Caller<>(channel).call("?");
            group.next().asScheduledExecutor().schedule(() -> {}, 1, HOURS);
            group.next().asScheduledExecutor().submit(() -> {});
        }

        private static void block(Executor executor) {
            var gate = new Semaphore(0);
            LEAKED.push(gate::release);
            executor.execute(gate::acquireUninterruptibly);
            Rig.await("it is blocked", gate::hasQueuedThreads);
        }

        private static EventLoopGroup forgottenGroup() {
            var group = Setup.NIO.builder().loops(1).name("forgotten").build();
            LEAKED.push(group);
            return group;
        }
    }

    @AfterEach
    void tidyUp() throws Exception {
        while (!LEAKED.isEmpty()) {
            LEAKED.pop().close();
        }
    }

    @Test
    void aTestThatLeavesEverythingToItsRigPasses() {
        assertThat(leaksOf("nothing")).isEmpty();
    }

    @Test
    void aDescriptorIsCaught() {
        assumeTrue(Descriptors.areListed(), "descriptors are listed only on Linux");
        assertThat(leaksOf("descriptor")).anyMatch(leak -> leak.startsWith("a descriptor for socket:"));
    }

    @Test
    void pooledStorageIsCaught() {
        assertThat(leaksOf("pooledStorage")).anyMatch(leak -> leak.startsWith("1024 pooled bytes"));
    }

    @Test
    void budgetBytesAreCaught() {
        assertThat(leaksOf("budget")).anyMatch(leak -> leak.startsWith("5000 budget bytes"));
    }

    @Test
    void aConnectionIsCaught() {
        assertThat(leaksOf("connection")).anyMatch(leak -> leak.startsWith("1 connections"));
    }

    @Test
    void theThreadsOfAGroupThatNoRigKnowsAreCaught() {
        assertThat(leaksOf("platformThreads")).contains("the thread forgotten-0", "the thread forgotten-watchdog");
    }

    @Test
    void aVirtualThreadIsCaught() {
        assertThat(leaksOf("virtualThread")).contains("the thread gyre-offload");
    }

    @Test
    void everyKindOfFutureIsCaught() {
        assertThat(leaksOf("futures"))
                .map(leak -> leak.replace("a future from ", ""))
                .contains(
                        "EventLoopGroup.terminated",
                        "Server.closed",
                        "ServerBootstrap.bind",
                        "Client.connect",
                        "ChannelCore.closed",
                        "Layer.send",
                        "Layer.drained",
                        "Caller.call",
                        "ExecutorView.schedule",
                        "ExecutorView.execute");
    }

    private static List<String> leaksOf(String test) {
        var finished = EngineTestKit.engine("junit-jupiter")
                .enableImplicitConfigurationParameters(true)
                .configurationParameter("junit.jupiter.conditions.deactivate", "org.junit.*DisabledCondition")
                .configurationParameter(LeakCheck.PATIENCE, test.equals("nothing") ? "PT20S" : "PT0S")
                .selectors(selectMethod(Leaky.class, test))
                .execute()
                .testEvents()
                .finished()
                .list();
        assertThat(finished).hasSize(1);
        return finished.getFirst().getRequiredPayload(TestExecutionResult.class).getThrowable().stream()
                .flatMap(failure -> failure.toString().lines())
                .toList();
    }
}
