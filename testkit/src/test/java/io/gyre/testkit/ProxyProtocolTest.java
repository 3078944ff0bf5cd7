package io.gyre.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.stage.ProxyHeader;
import io.gyre.stage.ProxyProtocol;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProxyProtocolTest {
    private static final CodecVerifier<ProxyHeader, ProxyHeader> VERIFIER = CodecVerifier.of(ProxyProtocol::codec);
    private static final ProxyHeader NOBODY = new ProxyHeader(null, null, Map.of());
    private static final ProxyHeader V4 = header("192.0.2.1", 56324, "192.0.2.11", 443);
    private static final String V4_LINE = "PROXY TCP4 192.0.2.1 192.0.2.11 56324 443\r\n";
    private static final String V4_HEX = "c0000201 c000020b dc04 01bb";
    private static final String LONGEST_V6 = "ffff:".repeat(7) + "ffff";
    private static final Initializer WHO = p -> p.add(Codecs.lines())
            .handle((channel, line) -> channel.write(line + " " + ProxyHeader.clientOf(channel.connection())));

    @Test
    void versionOneIsReadAtEverySplit() {
        String longest = LONGEST_V6 + " " + LONGEST_V6 + " 65535 65535\r\n";
        VERIFIER.decodes(Bytes.of(V4_LINE), List.of(V4))
                .decodes(
                        Bytes.of("PROXY TCP6 2001:db8::7 192.0.2.1 1 2\r\n"),
                        List.of(header("2001:db8::7", 1, "192.0.2.1", 2)))
                .decodes(
                        Bytes.of("PROXY TCP4 192.0.2.7 2001:db8::1 1 2\r\n"),
                        List.of(header("192.0.2.7", 1, "2001:db8::1", 2)))
                .decodes(
                        Bytes.of("PROXY TCP4 192.0.2.7 unix:/run/a.sock 1 0\r\n"),
                        List.of(header("192.0.2.7", 1, "0.0.0.0", 0)))
                .decodes(Bytes.of("PROXY TCP6 " + longest), List.of(header(LONGEST_V6, 65535, LONGEST_V6, 65535)))
                .decodes(
                        Bytes.of("PROXY TCP6 2001:DB8::1 ::ffff:192.0.2.1 0 1\r\n"),
                        List.of(header("2001:db8::1", 0, "192.0.2.1", 1)))
                .decodes(Bytes.of("PROXY UNKNOWN\r\n"), List.of(NOBODY))
                .decodes(Bytes.of("PROXY UNKNOWN " + longest), List.of(NOBODY))
                .refuses(Bytes.of("PROXY UNKNOWN  " + longest), Kind.BAD_INPUT)
                .refuses(Bytes.of(V4_LINE.strip()), Kind.TRUNCATED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "G",
                "proxy UNKNOWN\r\n",
                "PROXY UNKNOWN\n",
                "PROXY TCP4 1.1.1.1 2.2.2.2 1 2\n",
                "PROXY TCP4 1.1.1.1  2.2.2.2 1 2\r\n",
                "PROXY TCP4 1.1.1.1 2.2.2.2 1 2 \r\n",
                "PROXY TCP4 1.1.1.1 2.2.2.2 1\r\n",
                "PROXY TCP4 1.1.1.1 2.2.2.2 01 2\r\n",
                "PROXY TCP4 1.1.1.1 2.2.2.2 1 65536\r\n",
                "PROXY TCP4 1.1.1.01 2.2.2.2 1 2\r\n",
                "PROXY TCP4 1.1.1.256 2.2.2.2 1 2\r\n",
                "PROXY TCP4 1.1.1 2.2.2.2 1 2\r\n",
                "PROXY TCP4 cafe 2.2.2.2 1 2\r\n",
                "PROXY TCP4 unix:/run/a 2.2.2.2 1 2\r\n",
                "PROXY TCP6 1::2::3 ::1 1 2\r\n",
                "PROXY TCP6 1:2:3:4:5:6:7 ::1 1 2\r\n",
                "PROXY TCP6 fe80::1%1 ::1 1 2\r\n",
                "PROXY UDP4 1.1.1.1 2.2.2.2 1 2\r\n"
            })
    void aLineThatIsNotExactlyRightIsRefused(String line) {
        VERIFIER.refuses(Bytes.of(line), Kind.BAD_INPUT);
    }

    @Test
    void versionTwoIsReadAtEverySplit() {
        var named = new ProxyHeader(V4.client(), V4.server(), Map.of(2, Bytes.of("ab"), 0xEA, Bytes.EMPTY));
        VERIFIER.decodes(binary("21 11 000c" + V4_HEX), List.of(V4))
                .decodes(binary("21 11 0018" + V4_HEX + "020002 6162 040001 00 ea0000"), List.of(named))
                .decodes(
                        binary("21 21 0024" + "00".repeat(15) + "01" + "ff".repeat(16) + "0001 ffff"),
                        List.of(header("::1", 1, LONGEST_V6, 65535)))
                .decodes(binary("20 00 0000"), List.of(NOBODY))
                .decodes(binary("20 ff 0002 abcd"), List.of(NOBODY))
                .decodes(binary("21 00 0002 abcd"), List.of(NOBODY))
                .decodes(binary("21 12 000c" + V4_HEX), List.of(NOBODY))
                .decodes(binary("21 31 00d8" + "00".repeat(216)), List.of(NOBODY))
                .refuses(binary("21 11 ffff" + V4_HEX), Kind.TRUNCATED);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "11 11 000c",
                "22 11 000c",
                "21 41 000c",
                "21 13 000c",
                "21 11 000b",
                "21 21 0023",
                "21 11 000e" + V4_HEX + "0200",
                "21 11 0010" + V4_HEX + "020002 61",
                "21 11 0013" + V4_HEX + "030004 00000000",
                "21 11 0012" + V4_HEX + "030003 000000"
            })
    void aBinaryHeaderThatIsNotExactlyRightIsRefused(String hex) {
        VERIFIER.refuses(binary(hex), Kind.BAD_INPUT);
    }

    @Test
    void aRightChecksumIsAcceptedAndNotPassedOn() {
        String start = "21 11 0013" + V4_HEX + "030004";
        var checksum = new CRC32C();
        checksum.update(binary(start + "00000000").toArray());
        VERIFIER.decodes(binary(start + "%08x".formatted(checksum.getValue())), List.of(V4));
    }

    @Test
    void whatIsWrittenIsReadBackAndWhatCouldNotBeIsRefused() {
        assertThat(V4.encode()).isEqualTo(binary("21 11 000c" + V4_HEX));
        VERIFIER.roundTrips(List.of(NOBODY, header("192.0.2.1", 1, "::1", 2), withField(0xff, 65_520)));
        for (int[] field : new int[][] {{0xff, 65_521}, {0x100, 0}, {-1, 0}, {3, 4}}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> withField(field[0], field[1]).encode())
                    .withMessageContaining("type " + field[0]);
        }
    }

    @Test
    void theClientsAddressAndTheBytesAfterTheHeaderSurviveAdmission() {
        Simulation.run(30, simulation -> {
            Server server = new ServerBootstrap(simulation.group(1), simulation.group(2))
                    .admission(ProxyProtocol.before(p -> p.handle(new ChannelHandler<Buffer, Payload>() {
                        @Override
                        public void onOpen(Channel<Payload> channel) {
                            channel.admit();
                        }

                        @Override
                        public void onRead(Channel<Payload> channel, Buffer in) {}
                    })))
                    .pipeline(WHO)
                    .bind(0)
                    .join();
            for (Bytes header : List.of(Bytes.of(V4_LINE), V4.encode())) {
                Peer peer = simulation.connect(server).write(header).write("one\n");
                assertThat(peer.readText()).isEqualTo("one /192.0.2.1:56324\n");
                simulation.advance(ofSeconds(60));
                assertThat(peer.write(V4_LINE.replace("56324", "1")).readText()).endsWith(" /192.0.2.1:56324\n");
            }
        });
    }

    @Test
    void aHeaderThatTricklesInIsCutOffAtTheDeadlineAndNoPipelineIsBuiltWithoutOne() {
        Simulation.run(20, simulation -> {
            List<CompletableFuture<CloseReason>> ends = new ArrayList<>();
            var built = new CompletableFuture<>();
            Initializer guarded = ProxyProtocol.before(ofSeconds(3), p -> {
                built.complete(p);
                return WHO.initialize(p);
            });
            Server server = simulation.serve(p -> {
                ends.add(p.connection().closed());
                return guarded.initialize(p);
            });

            Peer slow = simulation.connect(server).write("PROXY ");
            simulation.advance(ofMillis(2999));
            slow.write("TCP4 ").read();
            assertThat(slow.state()).isEqualTo(Peer.State.OPEN);
            simulation.advance(ofMillis(1));
            slow.read();
            assertThat(slow.state()).isEqualTo(Peer.State.EOF);
            assertThat(ends.getLast().join().kind()).isEqualTo(Kind.TIMED_OUT);

            assertThat(simulation.connect(server).write("hello\n").readText()).isEmpty();
            assertThat(ends.getLast().join().kind()).isEqualTo(Kind.BAD_INPUT);

            simulation.connect(server);
            simulation.advance(ofSeconds(2));
            server.shutdown(ofSeconds(5)).join();
            assertThat(ends.getLast().join().kind()).isEqualTo(Kind.SHUTDOWN);
            assertThat(built).isNotDone();
        });
    }

    private static ProxyHeader withField(int type, int size) {
        return new ProxyHeader(V4.client(), V4.server(), Map.of(type, Bytes.copyOf(new byte[size])));
    }

    private static ProxyHeader header(String client, int clientPort, String server, int serverPort) {
        return new ProxyHeader(
                new InetSocketAddress(InetAddress.ofLiteral(client), clientPort),
                new InetSocketAddress(InetAddress.ofLiteral(server), serverPort),
                Map.of());
    }

    private static Bytes binary(String hex) {
        return Bytes.copyOf(HexFormat.of().parseHex("0d0a0d0a000d0a515549540a" + hex.replace(" ", "")));
    }
}
