package io.gyre.contract.transport;

import static io.gyre.contract.support.Rig.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.io.TempDir;

/** Unix sockets against the JDK's channels, which have no timeout of their own. */
class UnixSocketTest {
    private static final UnixDomainSocketAddress UNNAMED = UnixDomainSocketAddress.of("");

    @TempDir
    private Path folder;

    @OnEveryTransport
    void aServerEchoesMuchAndCanSendAFileAfterThePeersEof(Rig rig) throws Exception {
        Bytes bulk = Bulk.noise(Bulk.MIB);
        var handler = new Probe<Buffer, Payload>((channel, in) -> channel.write(in));
        handler.halfOpen = true;
        Server server = await(rig.server().pipeline(p -> p.handle(handler)).bind(address()));
        SocketChannel peer = connect(rig, address());
        var upload = OffLoop.start(() -> finish(peer, bulk));
        Bulk.assertSame(Channels.newInputStream(peer).readNBytes(bulk.size()), bulk);
        upload.result();
        handler.awaitEvent("eof");

        Channel<Payload> channel = handler.channel();
        channel.write(FileRegion.of(Files.write(folder.resolve("file"), bulk.toArray())));
        channel.close();
        Bulk.assertSame(Channels.newInputStream(peer).readAllBytes(), bulk);
        handler.assertEnded(Kind.PEER_CLOSED, false);
        assertThat(server.localAddress()).isEqualTo(address());
        assertThat(channel.connection().localAddress()).isEqualTo(address());
        assertThat(channel.connection().remoteAddress()).isEqualTo(UNNAMED);
        assertThatIllegalStateException().isThrownBy(server::port);
    }

    @OnEveryTransport
    void aClientHalfClosesAndStillReads(Rig rig) throws Exception {
        var handler = new Probe<String, String>();
        var client = rig.client().<String>pipeline(p -> p.add(Codecs.lines()).handle(handler));
        assertCannotConnect(client.connect(address()));

        ServerSocketChannel listener = listen(rig, 1);
        Channel<String> channel = await(client.connect(address()));
        SocketChannel peer = rig.closeLater(listener.accept());
        channel.write("question");
        channel.shutdownOutput();
        assertThat(readToEof(peer)).isEqualTo("question\n");
        finish(peer, Bytes.of("answer\n"));
        assertThat(handler.reason().isOrderly()).isTrue();
        assertThat(handler.events).containsExactly("open", "read answer", "eof", "close");
        assertThat(channel.connection().localAddress()).isEqualTo(UNNAMED);
        assertThat(channel.connection().remoteAddress()).isEqualTo(address());
    }

    @OnEveryTransport
    void severalBossesHandOverConnectionsWhoseEofIsRightBehindTheirData(Rig rig) throws Exception {
        Server server = await(rig.server(rig.group(builder -> builder.loops(2)), rig.group())
                .reusePort(true)
                .admission(p -> p.add(Codecs.lines()).handle((channel, _) -> {
                    channel.write("welcome");
                    channel.admit();
                }))
                .pipeline(p -> p.add(Codecs.lines())
                        .handle((channel, line) ->
                                channel.write(line + " " + rig.loop().inEventLoop())))
                .bind(address()));
        for (int i = 0; i < 30; i++) {
            SocketChannel peer = finish(connect(rig, address()), Bytes.of("login\n" + i + "\n"));
            assertThat(readToEof(peer)).isEqualTo("welcome\n" + i + " true\n");
        }
        server.close();
        assertThat(folder).isEmptyDirectory();
    }

    @OnEveryTransport
    void anAbortLooksLikeEofToThePeer(Rig rig) throws Exception {
        await(rig.server()
                .pipeline(p -> p.add(Codecs.lines()).handle((channel, _) -> channel.abort()))
                .bind(address()));
        SocketChannel peer = connect(rig, address());
        peer.write(Bytes.of("go\n").asByteBuffer());
        assertThat(readToEof(peer)).isEmpty();
    }

    @OnEveryTransport
    void aFullBacklogFailsAConnectAtOnceAndIsNotTakenForADeadServer(Rig rig) throws Exception {
        ServerSocketChannel listener = listen(rig, 1);
        var client = rig.client().<Payload>pipeline(p -> p.handle((_, _) -> {}));
        // Linux holds one more than it is asked to.
        await(client.connect(address()));
        await(client.connect(address()));
        assertCannotConnect(client.connect(address()));
        assertCannotListen(rig, address(), "in use");

        listener.accept().close();
        assertThat(await(client.connect(address())).isOpen()).isTrue();
    }

    @OnEveryTransport
    void aStaleFileIsReplacedButALiveServersIsNot(Rig rig) throws Exception {
        listen(rig, 1).close();
        assertThat(address().getPath()).exists();
        Server first = await(echo(rig, address()));
        assertCannotListen(rig, address(), "in use");
        assertEchoes(rig, address());

        Files.delete(address().getPath());
        await(echo(rig, address()));
        first.close();
        assertEchoes(rig, address());
        rig.group().close();
        assertThat(folder).isEmptyDirectory();
    }

    @OnEveryTransport
    void whatIsNotASocketIsNeverRemoved(Rig rig) throws Exception {
        listen(rig, 1).close();
        for (Path path : List.of(
                Files.createFile(folder.resolve("file")),
                Files.createDirectory(folder.resolve("folder")),
                Files.createSymbolicLink(folder.resolve("link"), address().getPath()))) {
            assertCannotListen(rig, UnixDomainSocketAddress.of(path), "in use");
            assertThat(path).exists();
        }
        Server server = await(echo(rig, address()));
        Files.delete(address().getPath());
        Files.writeString(address().getPath(), "kept");
        server.close();
        assertThat(address().getPath()).hasContent("kept");
    }

    @OnEveryTransport
    void aPathHasFromOneTo106Bytes(Rig rig) throws Exception {
        var client = rig.client().<Payload>pipeline(p -> p.handle((_, _) -> {}));
        Server server = await(echo(rig, ofLength(106)));
        assertThat(server.localAddress()).isEqualTo(ofLength(106));
        assertThat(await(client.connect(ofLength(106))).connection().remoteAddress())
                .isEqualTo(ofLength(106));
        for (int length : new int[] {107, 200}) {
            assertCannotListen(rig, ofLength(length), "too long");
            assertThatThrownBy(() -> await(client.connect(ofLength(length)))).hasMessageContaining("too long");
        }
        assertCannotListen(rig, UNNAMED, "");
        assertEchoes(rig, ofLength(106));
    }

    private UnixDomainSocketAddress address() {
        return UnixDomainSocketAddress.of(folder.resolve("socket"));
    }

    private UnixDomainSocketAddress ofLength(int bytes) {
        return UnixDomainSocketAddress.of(
                folder.resolve("x".repeat(bytes - folder.toString().length() - 1)));
    }

    private ServerSocketChannel listen(Rig rig, int backlog) throws IOException {
        return rig.closeLater(ServerSocketChannel.open(StandardProtocolFamily.UNIX))
                .bind(address(), backlog);
    }

    private void assertCannotConnect(CompletableFuture<?> attempt) {
        assertThatThrownBy(() -> await(attempt))
                .hasCauseInstanceOf(ConnectException.class)
                .hasMessageContaining(address().toString());
    }

    private static void assertCannotListen(Rig rig, UnixDomainSocketAddress address, String why) {
        assertThatThrownBy(() -> await(echo(rig, address)))
                .hasCauseInstanceOf(BindException.class)
                .hasMessageContainingAll(address.toString(), why);
    }

    private static CompletableFuture<Server> echo(Rig rig, UnixDomainSocketAddress address) {
        return rig.server().pipeline(Loops.ECHO).bind(address);
    }

    private static void assertEchoes(Rig rig, UnixDomainSocketAddress address) throws IOException {
        assertThat(readToEof(finish(connect(rig, address), Bytes.of("ping\n")))).isEqualTo("ping\n");
    }

    private static SocketChannel connect(Rig rig, UnixDomainSocketAddress address) throws IOException {
        return rig.closeLater(SocketChannel.open(address));
    }

    /** Sends bytes, and then EOF. */
    private static SocketChannel finish(SocketChannel socket, Bytes bytes) throws IOException {
        for (ByteBuffer rest = bytes.asByteBuffer(); rest.hasRemaining(); ) {
            socket.write(rest);
        }
        return socket.shutdownOutput();
    }

    private static String readToEof(SocketChannel socket) throws IOException {
        return new String(Channels.newInputStream(socket).readAllBytes(), UTF_8);
    }
}
