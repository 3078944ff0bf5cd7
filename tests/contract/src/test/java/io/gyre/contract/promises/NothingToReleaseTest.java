package io.gyre.contract.promises;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.Codec;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.XorStage;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Keeping or misusing a buffer gives a clear exception or a harmless result, and never someone else's bytes. */
class NothingToReleaseTest {
    /** Keeps the buffer that it is given, and leaves its last two bytes unread. */
    private static final class Keeper extends Recorder<Buffer, Payload> {
        @Override
        public void onRead(Channel<Payload> channel, Buffer in) throws Exception {
            super.onRead(channel, in.skip(Math.max(0, in.size() - 2)));
        }
    }

    @OnEveryIo
    void messagesStayTheSameAfterMoreTrafficAndTheClose(Rig rig) throws Exception {
        var handler = new Recorder<Bytes, Bytes>();
        byte[] large = Wire.random(100_000, 1);
        Packets.exchange(
                rig,
                p -> p.add(Codecs.lengthPrefixed()).handle(handler),
                Packets.join(Packets.frames("small"), Packets.frame(large)));
        handler.reason();
        runOtherTraffic(rig);
        assertThat(handler.messages).containsExactly(Bytes.of("small"), Bytes.copyOf(large));
    }

    @OnEveryIo
    void aKeptBufferShowsOnlyItsOwnUnreadBytes(Rig rig) throws Exception {
        var keeper = new Keeper();
        Wire.write(rig.connect(rig.serve(p -> p.handle(keeper))), "mine");
        Buffer kept = keeper.next();
        runOtherTraffic(rig);
        assertThatThrownBy(() -> Rig.callOn(rig.loop(), () -> kept.getByte(2)))
                .hasCauseInstanceOf(IndexOutOfBoundsException.class);
        assertThat(Rig.callOn(rig.loop(), () -> kept.readString(kept.size(), UTF_8)))
                .isEqualTo("ne");
    }

    /** A large read is shown where it lies in the receive memory, which the next connection overwrites. */
    @OnEveryIo
    void aKeptStreamOfALargeUnreadInputStillReadsItsOwnBytes(Rig rig) throws Exception {
        Bytes mine = Bulk.noise(Bulk.MIB);
        var kept = new CompletableFuture<InputStream>();
        var read = new AtomicInteger();
        // What is consumed first makes the receive window grow.
        var end = Accepted.raw(rig, rig.server(), new Probe<>((_, in) -> {
            int skipped = Math.min(in.size(), mine.size() - read.get());
            read.addAndGet(skipped);
            if (in.skip(skipped).size() == mine.size()) {
                kept.complete(in.inputStream(in.size()));
            }
        }));
        Rig.await(Bulk.upload(end.peer(), Bytes.copyOf(Packets.join(new byte[mine.size()], mine.toArray()))));
        InputStream stream = Rig.await(kept);
        var other = Accepted.raw(rig, rig.server());
        Rig.await(Bulk.upload(other.peer(), Bytes.copyOf(new byte[2 * Bulk.MIB])));
        other.peer().close();
        other.handler().reason();

        Bulk.assertSame(Rig.callOn(rig.loop(), stream::readAllBytes), mine);
    }

    @OnEveryIo
    void aStreamKeptPastTheCloseHasNothingToRead(Rig rig) throws Exception {
        var kept = new CompletableFuture<InputStream>();
        var handler = new Probe<Buffer, Payload>((_, in) -> kept.complete(in.inputStream(in.size())));
        Packets.exchange(rig, p -> p.handle(handler), "mine");
        handler.reason();
        runOtherTraffic(rig);
        assertThatThrownBy(Rig.await(kept)::read).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @OnEveryIo
    void anotherThreadIsToldToCopy(Rig rig) throws Exception {
        var keeper = new Keeper();
        var client = rig.connect(rig.serve(p -> p.handle(keeper)));
        Wire.write(client, "mine");
        Buffer kept = keeper.next();
        var channel = keeper.channel();
        var in = Rig.callOn(rig.loop(), () -> kept.inputStream(2));
        var out = Rig.callOn(rig.loop(), kept::outputStream);
        List<ThrowingCallable> uses = new ArrayList<>(List.of(
                in::read,
                in::close,
                () -> out.write(0),
                () -> new Buffer().write(kept),
                () -> channel.write(kept),
                () -> channel.send(kept)));
        // These two touch no byte.
        Stream.of(Buffer.class.getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()))
                .filter(method -> !Set.of("toString", "outputStream").contains(method.getName()))
                .forEach(method -> uses.add(() -> callWithSamples(method, kept)));
        assertThat(uses).hasSizeGreaterThan(30);
        for (var use : uses) {
            assertThatThrownBy(use).isInstanceOf(WrongThreadException.class).hasMessageContaining("readBytes");
        }
        Rig.callOn(rig.loop(), () -> channel.write(kept));
        assertThat(client.getInputStream().readNBytes(2)).asString(UTF_8).isEqualTo("ne");
    }

    @OnEveryIo
    void afterTheCloseAKeptBufferIsEmptyAndItsOwn(Rig rig) throws Exception {
        for (boolean byteStage : List.of(false, true)) {
            var keeper = new Keeper();
            Packets.exchange(rig, p -> (byteStage ? p.add(new XorStage()) : p).handle(keeper), "mine");
            keeper.reason();
            Buffer kept = keeper.next();
            assertThat(kept.size()).isZero();
            kept.writeString("scribble", UTF_8);
            runOtherTraffic(rig);
            assertThat(kept.readString(kept.size(), UTF_8)).isEqualTo("scribble");
        }
    }

    @OnEveryTransport
    void aKeptOutputBufferReachesNoOtherConnection(Rig rig) throws Exception {
        var outputs = new CompletableFuture<Buffer>();
        var keeping = new Codec<Bytes, Bytes>() {
            @Override
            protected Bytes decode(Buffer in) {
                return in.isEmpty() ? null : in.readBytes(in.size());
            }

            @Override
            protected void encode(Bytes message, Buffer out) {
                outputs.complete(out.write(message));
            }
        };
        var client = rig.connect(rig.serve(p -> p.add(keeping).handle(new Echoer<>())));
        Wire.write(client, "mine\n");
        assertThat(Wire.readLine(client)).isEqualTo("mine");
        Buffer kept = Rig.await(outputs);
        assertThat(Rig.callOn(
                        rig.loop(), () -> kept.writeString("scribble", UTF_8).size()))
                .isEqualTo(8);
        runOtherTraffic(rig);
        assertThat(Rig.callOn(rig.loop(), () -> kept.readString(kept.size(), UTF_8)))
                .isEqualTo("scribble");
    }

    @OnEveryIo
    void aBufferWrittenToAChannelOnAnotherLoopIsConsumedAtOnce(Rig rig) throws Exception {
        var far = new Recorder<Buffer, Payload>();
        var group = rig.group(builder -> builder);
        var reader = rig.connect(Rig.bind(rig.server(group, group).pipeline(p -> p.handle(far))));
        var target = far.channel();
        byte[] bytes = Wire.random(30_000, 2);
        Packets.exchange(rig, p -> p.handle((_, in) -> target.write(in)), bytes);
        target.close();
        assertThat(reader.getInputStream().readAllBytes()).isEqualTo(bytes);
    }

    private static void callWithSamples(Method method, Buffer buffer) throws Throwable {
        Map<Class<?>, Object> samples = Map.ofEntries(
                Map.entry(byte.class, (byte) 1),
                Map.entry(int.class, 1),
                Map.entry(long.class, 1L),
                Map.entry(float.class, 1f),
                Map.entry(double.class, 1d),
                Map.entry(byte[].class, new byte[2]),
                Map.entry(String.class, "x"),
                Map.entry(Charset.class, UTF_8),
                Map.entry(Bytes.class, Bytes.of("x")),
                Map.entry(ByteBuffer.class, ByteBuffer.allocate(2)),
                Map.entry(Buffer.class, new Buffer().writeInt(0)));
        try {
            method.invoke(
                    buffer,
                    Stream.of(method.getParameterTypes()).map(samples::get).toArray());
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    /** Has another connection use the loop's receive memory and pooled storage. */
    private static void runOtherTraffic(Rig rig) throws Exception {
        String lines = "theirs\n".repeat(3000);
        assertThat(Packets.exchange(rig, p -> p.add(Codecs.lines()).handle(new Echoer<>()), lines))
                .isEqualTo(lines);
    }
}
