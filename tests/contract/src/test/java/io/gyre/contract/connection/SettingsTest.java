package io.gyre.contract.connection;

import static java.time.Duration.ZERO;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelGroup.Policy;
import io.gyre.channel.ChannelGroup.WhenSlow;
import io.gyre.channel.Offload;
import io.gyre.channel.ServerBootstrap;
import io.gyre.channel.Settings;
import io.gyre.codec.Codecs;
import io.gyre.codec.LengthField;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.SelectStrategy;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import io.gyre.stage.Idle;
import io.gyre.udp.UdpBootstrap;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** A bad value is refused where it is given, by name, and the most extreme good ones work. */
class SettingsTest {
    private static final Duration NEGATIVE = Duration.ofSeconds(-1);
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    private final Rig nio = new Rig(Setup.NIO);

    /** It finds the settings by their shape, so a new one cannot go unchecked. */
    @Test
    void everySettingOfOneValueRefusesNullAndNegativeValues() {
        List<Method> checked = new ArrayList<>();
        for (Object builder : builders()) {
            for (Method setting : settingsOf(builder).toList()) {
                assertChecks(builder, setting);
                checked.add(setting);
            }
        }
        assertThat(checked)
                .extracting(Method::getName)
                .contains("ioRatio", "writeTimeout", "placement", "connectTimeout", "maxBytes", "timeout");
    }

    @Test
    void aGroupRefusesValuesJustOutOfRange() {
        var builder = EventLoopGroup.builder();
        assertRefused("loops", 0, () -> new EventLoopGroup(0));
        assertRefused("ioRatio", 0, () -> builder.ioRatio(0));
        assertRefused("ioRatio", 101, () -> builder.ioRatio(101));
        assertRefused("maxPendingTasks", 0, () -> builder.maxPendingTasks(0));
        assertRefused("maxBufferedBytes", 0, () -> builder.maxBufferedBytes(0));
        assertRefused("spin", NEGATIVE, () -> SelectStrategy.spinThenBlock(NEGATIVE));
        assertRefused("grace", NEGATIVE, () -> nio.group().shutdown(NEGATIVE));
        assertRefused("period", 0, () -> nio.loop().scheduleAtFixedRate(() -> {}, 0, 0, SECONDS));
        assertRefused("period", ZERO, () -> nio.loop().scheduleAtFixedRate(() -> {}, ZERO, ZERO));
        assertRefused("delay", 0, () -> nio.loop().scheduleWithFixedDelay(() -> {}, 0, 0, SECONDS));
        assertRefused("delay", ZERO, () -> nio.loop().scheduleWithFixedDelay(() -> {}, ZERO, ZERO));
    }

    @Test
    void aBootstrapRefusesValuesJustOutOfRangeAndStillWorks() throws Exception {
        var server = nio.server().pipeline(Loops.ECHO);
        assertRefused("sendBufferBytes", 0, () -> server.sendBufferBytes(0));
        assertRefused("receiveBufferBytes", 0, () -> server.receiveBufferBytes(0));
        assertRefused("trafficClass", 256, () -> server.trafficClass(256));
        assertRefused("lowBytes", -1, () -> server.waterMarks(-1, 1));
        assertRefused("lowBytes", 2, () -> server.waterMarks(2, 1));
        assertRefused("highBytes", 0, () -> server.waterMarks(0, 0));
        assertRefused("maxQueuedOutputBytes", 0, () -> server.maxQueuedOutputBytes(0));
        assertRefused("maxUnreadInputBytes", 0, () -> server.maxUnreadInputBytes(0));
        assertRefused("maxPendingWrites", 0, () -> server.maxPendingWrites(0));
        assertRefused("writeTimeout", ZERO, () -> server.writeTimeout(ZERO));
        assertRefused("admissionTimeout", ZERO, () -> server.admissionTimeout(ZERO));
        assertRefused("maxConnections", 0, () -> server.maxConnections(0));
        assertRefused("backlog", 0, () -> server.backlog(0));
        assertRefused("port", 65_536, () -> server.bind("127.0.0.1", 65_536));
        assertRefused("port", -1, () -> server.bind(-1));
        assertRefused("connectTimeout", ZERO, () -> nio.client().connectTimeout(ZERO));

        var running = Rig.bind(server);
        assertRefused("grace", NEGATIVE, () -> running.shutdown(NEGATIVE));
        Loops.assertEchoes(nio.connect(running));
    }

    @Test
    void aUdpBootstrapRefusesValuesJustOutOfRangeAndAMissingHandler() {
        var udp = new UdpBootstrap(nio.group());
        assertRefused("maxDatagramBytes", 65_536, () -> udp.maxDatagramBytes(65_536));
        assertRefused("maxQueuedOutputBytes", 0, () -> udp.maxQueuedOutputBytes(0));
        assertRefused("sendBufferBytes", 0, () -> udp.sendBufferBytes(0));
        assertRefused("receiveBufferBytes", 0, () -> udp.receiveBufferBytes(0));
        assertRefused("trafficClass", 256, () -> udp.trafficClass(256));
        assertRefused("multicastHops", 256, () -> udp.multicastHops(256));
        assertRefused("port", 65_536, () -> udp.bind("127.0.0.1", 65_536));
        assertThatIllegalStateException()
                .isThrownBy(() -> udp.bind("127.0.0.1", 0))
                .withMessageContaining("handle");
    }

    @Test
    void stagesRefuseValuesJustOutOfRange() {
        Duration second = Duration.ofSeconds(1);
        assertRefused("maxLineBytes", 0, () -> Codecs.lines(0));
        assertRefused("maxFrameBytes", 0, () -> Codecs.delimited(Bytes.of(";"), 0));
        assertRefused("maxFrameBytes", 0, () -> LengthField.of(4).maxFrameBytes(0));
        assertRefused("strip", -1, () -> LengthField.of(4).strip(-1));
        assertRefused("maxMessages", 0, () -> Offload.virtualThreads().maxMessages(0));
        assertRefused("maxBytes", 0, () -> Offload.virtualThreads().maxBytes(0));
        assertRefused("maxBacklogBytes", -1, () -> Policy.DEFAULT.maxBacklogBytes(-1));
        assertRefused("maxPendingBytes", 262_143, () -> new Policy(WhenSlow.SKIP, 0, 262_143));
        assertRefused("maxInFlight", 0, () -> Calls.inOrder().maxInFlight(0));
        assertRefused("timeout", ZERO, () -> Calls.inOrder().timeout(ZERO));
        assertRefused("timeout", ZERO, () -> new Caller<>(Calls.inOrder()).call("?", ZERO));
        assertRefused("the idle period", ZERO, () -> Idle.READ.after(ZERO));
        assertRefused("the idle period", ZERO, () -> Idle.ALL.closeAfter(ZERO));
        assertRefused("the idle period", ZERO, () -> Idle.heartbeat("ping", ZERO));
        assertRefused("timeout", second, () -> Idle.heartbeat("ping", second, second));
    }

    @Test
    void aServerWithoutAPipelineIsRefused() {
        assertThatIllegalStateException()
                .isThrownBy(() -> Rig.bind(nio.server()))
                .withMessageContaining("pipeline");
    }

    @OnEveryTransport
    void theLargestValuesOverflowNothing(Rig rig) throws Exception {
        int most = Integer.MAX_VALUE;
        var group = rig.group(builder -> builder.maxPendingTasks(most)
                .maxBufferedBytes(Long.MAX_VALUE)
                .selectorRebuildThreshold(most)
                .blockedLoopWarning(FOREVER));
        var handler = new Echoer<String>();
        var server = Rig.bind(largest(rig.server(group, group))
                .admissionTimeout(FOREVER)
                .maxConnections(most)
                .backlog(most)
                .admission(p -> p.add(Codecs.lines()).handle((channel, line) -> {
                    channel.write(line);
                    channel.admit();
                }))
                .pipeline(p -> p.add(Codecs.lines(most))
                        .add(Idle.ALL.<String, String>closeAfter(FOREVER))
                        .offload(Offload.virtualThreads().maxMessages(most).maxBytes(most), handler)));
        var caller = new Caller<>(Rig.await(largest(rig.client(group))
                .connectTimeout(FOREVER)
                .<Call<String, String>>pipeline(p -> p.add(Codecs.lines(most))
                        .add(Calls.<String, String>inOrder().timeout(FOREVER).maxInFlight(most))
                        .handle((_, _) -> {}))
                .connect(server.localAddress())));

        for (String line : List.of("login", "x".repeat(Bulk.tooMuch(rig).size()))) {
            assertThat(Rig.await(caller.call(line)).length()).isEqualTo(line.length());
        }
        Rig.assertSleeps(group.next());
        Rig.await(server.shutdown(FOREVER));
        assertThat(handler.reason().isOrderly()).as("%s", handler.reason()).isTrue();
        Rig.await(group.shutdown(FOREVER));
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void theSmallestValuesStillServe(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.ioRatio(1).maxPendingTasks(1).maxBufferedBytes(1));
        var client = rig.connect(Rig.bind(rig.server(group, group)
                .sendBufferBytes(1)
                .receiveBufferBytes(1)
                .waterMarks(0, 1)
                .maxQueuedOutputBytes(1)
                .maxUnreadInputBytes(1)
                .maxPendingWrites(1)
                .closeTimeout(ZERO)
                .maxConnections(1)
                .backlog(1)
                .pipeline(Loops.ECHO)));
        Loops.assertEchoes(client);
        Loops.assertEchoes(client);
        Rig.assertSleeps(group.next());
    }

    private static <B extends Settings<B>> B largest(B bootstrap) {
        return bootstrap
                .sendBufferBytes(Integer.MAX_VALUE)
                .receiveBufferBytes(Integer.MAX_VALUE)
                .trafficClass(255)
                .waterMarks(Integer.MAX_VALUE, Integer.MAX_VALUE)
                .maxQueuedOutputBytes(Long.MAX_VALUE)
                .maxUnreadInputBytes(Long.MAX_VALUE)
                .maxPendingWrites(Integer.MAX_VALUE - 1)
                .writeTimeout(FOREVER)
                .closeTimeout(FOREVER);
    }

    private List<Object> builders() {
        return List.of(
                EventLoopGroup.builder(),
                new ServerBootstrap(nio.group()),
                new Bootstrap(nio.group()),
                new UdpBootstrap(nio.group()),
                Offload.virtualThreads(),
                Calls.inOrder(),
                ChannelGroup.of(Codecs::lines));
    }

    /** The methods that take one value, other than a flag, and return the builder. */
    private static Stream<Method> settingsOf(Object builder) {
        return Stream.of(builder.getClass().getMethods())
                .filter(method -> !Modifier.isStatic(method.getModifiers())
                        && method.getParameterCount() == 1
                        && method.getParameterTypes()[0] != boolean.class
                        && method.getReturnType().isInstance(builder)
                        && !method.getReturnType().isInterface());
    }

    private static void assertChecks(Object builder, Method setting) {
        Class<?> type = setting.getParameterTypes()[0];
        if (!type.isPrimitive()) {
            assertThatThrownBy(() -> setting.invoke(builder, (Object) null), "%s", setting)
                    .hasCauseInstanceOf(NullPointerException.class);
        }
        if (Set.of(int.class, long.class, Duration.class).contains(type)) {
            Object value = type == Duration.class ? NEGATIVE : -1;
            assertRefused(setting.getName(), value, () -> {
                try {
                    setting.invoke(builder, value);
                } catch (ReflectiveOperationException e) {
                    throw e.getCause();
                }
            });
        }
    }

    private static void assertRefused(String setting, Object value, ThrowingCallable call) {
        assertThatIllegalArgumentException()
                .as("%s of %s", setting, value)
                .isThrownBy(call)
                .withMessageStartingWith(setting)
                .withMessageContaining(value.toString());
    }
}
