package io.gyre.contract.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Descriptors;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.TransportKind;
import io.gyre.stage.Pipe;
import java.io.DataInputStream;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;

/** Large payloads take ways of their own: spliced, or sent from the heap or from a constant's copy. No peer can tell. */
class LargePayloadsTest {
    private int size = 3 << 20;

    @OnEveryTransport
    void pipesThatShareALoopKeepTheirBytesApartWhileOneStallsAndOneIsReset(Rig rig) throws Exception {
        var before = Descriptors.open();
        size = rig.setup.cramped ? 200_000 : size;
        ServerSocket upstream = rig.closeLater(new ServerSocket(0, 8, Rig.LOOPBACK));
        Server proxy = proxy(rig, upstream, handler -> handler);
        List<Socket> sinks = new ArrayList<>();
        for (int seed = 0; seed < 4; seed++) {
            Socket source = rig.connect(proxy);
            sinks.add(rig.closeLater(upstream.accept()));
            byte[] noise = noise(seed);
            OffLoop.start(() -> {
                source.getOutputStream().write(noise, 0, size / 2);
                source.sendUrgentData('!');
                source.getOutputStream().write(noise, size / 2, size / 2);
                source.shutdownOutput();
                return null;
            });
        }
        assertThat(sinks.get(1).getInputStream().readNBytes(size / 3)).isEqualTo(Arrays.copyOf(noise(1), size / 3));
        sinks.get(1).setSoLinger(true, 0);
        sinks.get(1).close();
        for (int seed : List.of(2, 3, 0)) {
            assertThat(Arrays.mismatch(sinks.get(seed).getInputStream().readAllBytes(), noise(seed)))
                    .isEqualTo(-1);
        }
        assertThat(Descriptors.openedSince(before).stream()
                        .anyMatch(it -> it.target().startsWith("pipe") && !rig.setup.cramped))
                .as("it has spliced")
                .isEqualTo(takesShortcuts(rig));
    }

    @OnEveryTransport
    void aHandlerAroundAPipesStillSeesEveryByte(Rig rig) throws Exception {
        var seen = new AtomicLong();
        size = rig.setup.cramped ? 200_000 : size;
        ServerSocket upstream = rig.closeLater(new ServerSocket(0, 8, Rig.LOOPBACK));
        Socket source = rig.connect(proxy(rig, upstream, inner -> new ChannelHandler<>() {
            @Override
            public void onOpen(Channel<Payload> channel) throws Exception {
                inner.onOpen(channel);
            }

            @Override
            public void onRead(Channel<Payload> channel, Buffer bytes) throws Exception {
                seen.addAndGet(bytes.size());
                inner.onRead(channel, bytes);
            }
        }));
        Socket sink = rig.closeLater(upstream.accept());
        OffLoop.start(() -> {
            source.getOutputStream().write(noise(0));
            return null;
        });
        assertThat(sink.getInputStream().readNBytes(size)).hasSize(size);
        assertThat(seen).hasValue(size);
    }

    @OnEveryTransport
    void aConstantAndItsSlicesArriveRightAlsoOnceTheKernelHasItsOwnCopy(Rig rig) throws Exception {
        var before = Descriptors.open();
        Bytes constant = Bytes.copyOf(noise(7), 0, 60_000);
        Socket client = rig.connect(rig.serve(p -> p.add(Codecs.lengthPrefixed())
                .handle((channel, from) -> channel.write(constant.slice(Integer.parseInt(from.text()), 60_000)))));
        var in = new DataInputStream(client.getInputStream());
        for (int from = 10_000; from < (rig.setup.cramped ? 12_000 : 27_000); from += 401) {
            Wire.write(client, "\0\0\0\5" + from);
            assertThat(Bytes.copyOf(in.readNBytes(in.readInt()))).isEqualTo(constant.slice(from, 60_000));
        }
        assertThat(Descriptors.openedSince(before).stream()
                        .filter(it -> it.target().contains("memfd")))
                .hasSize(takesShortcuts(rig) ? 1 : 0);
        Rig.await(
                "the unused copy's end",
                () -> Descriptors.openedSince(before).stream()
                        .noneMatch(it -> it.target().contains("memfd")));
    }

    @OnEveryTransport
    void whatLiesBehindAnUrgentByteIsReadAlthoughNothingMoreComes(Rig rig) throws Exception {
        var busy = new CompletableFuture<Void>();
        var sent = new CompletableFuture<Void>();
        Socket client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle((channel, line) -> {
            busy.complete(null);
            sent.join();
            channel.write(line);
        })));
        client.setTcpNoDelay(true);
        Wire.write(client, "first\n");
        Rig.await(busy);
        Wire.write(client, "be");
        client.sendUrgentData('!');
        Wire.write(client, "hind\n");
        sent.complete(null);
        assertThat(List.of(Wire.readLine(client), Wire.readLine(client))).containsExactly("first", "behind");
    }

    private static Server proxy(Rig rig, ServerSocket upstream, UnaryOperator<ChannelHandler<Buffer, Payload>> wrap)
            throws Exception {
        var client = rig.client().pipeline(Pipe::waiting);
        var address = new InetSocketAddress(Rig.LOOPBACK, upstream.getLocalPort());
        return rig.serve(p ->
                p.handle(wrap.apply(Pipe.to(client.on(p.connection().loop()).connect(address)))));
    }

    /** With cramped buffers, few reads and no sends are large. */
    private static boolean takesShortcuts(Rig rig) {
        return rig.setup.kind != TransportKind.NIO && !rig.setup.cramped;
    }

    private byte[] noise(int seed) {
        byte[] bytes = new byte[size];
        new Random(seed).nextBytes(bytes);
        return bytes;
    }
}
