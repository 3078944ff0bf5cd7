package io.gyre.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.stage.Detector;
import io.gyre.stage.Detector.Match;
import io.gyre.stage.ProxyProtocol;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DetectorTest {
    private static final Detector RULES = new Detector()
            .startsWith("GET /ws", speaking("long"))
            .startsWith("GET", speaking("short"))
            .when(in -> Character.isDigit(in.getByte(0)) ? Match.YES : Match.NO, speaking("digits"))
            .timeout(ofSeconds(1));
    private static final Detector WITH_FALLBACK = RULES.otherwise(speaking("other"));

    @ParameterizedTest
    @CsvSource({"GET /ws, long", "GET /wx, short", "GET, short", "42, digits", "GEX, other"})
    void theFirstRuleThatMatchesGetsEveryByteAtEverySplit(String line, String protocol) {
        Simulation.run(5, simulation -> {
            Server server = simulation.serve(ProxyProtocol.before(WITH_FALLBACK));
            for (int cut = 0; cut <= line.length(); cut++) {
                Peer peer = simulation.connect(server).write("PROXY UNKNOWN\r\n" + line.substring(0, cut));
                String heard = peer.readText()
                        + peer.write(line.substring(cut) + "\nmore\n").readText();
                simulation.advance(ofSeconds(60));
                assertThat(heard + peer.readText()).isEqualTo(protocol + "\n" + line + "\nmore\n");
                assertThat(peer.state()).isEqualTo(Peer.State.OPEN);
            }
        });
    }

    @ParameterizedTest
    @CsvSource({"16383, found", "16384, other"})
    void aRuleSeesSixteenKibibytesHoweverManyHaveArrived(int length, String protocol) {
        Simulation.run(10, simulation -> {
            Server server = simulation.serve(new Detector()
                    .when(
                            in -> in.indexOf((byte) '\n', 0, in.size()) < 0 ? Match.NOT_YET : Match.YES,
                            speaking("found"))
                    .otherwise(speaking("other")));
            String lines = "x".repeat(length) + "\nmore\n";
            assertThat(simulation.connect(server).write(lines).readText()).isEqualTo(protocol + "\n" + lines);
        });
    }

    @ParameterizedTest
    @CsvSource({"'', other", "GE, other", "GET /w, short"})
    void theDeadlineOrEofSettlesWhatTheBytesLeftOpen(String start, String protocol) {
        Simulation.run(5, simulation -> {
            Server server = simulation.serve(WITH_FALLBACK);
            Peer waiting = simulation.connect(server).write(start);
            simulation.advance(ofMillis(999));
            assertThat(waiting.readText()).isEmpty();
            simulation.advance(ofMillis(1));
            assertThat(waiting.readText()).isEqualTo(protocol + "\n");
            assertThat(waiting.write("!\n").readText()).isEqualTo(start + "!\n");

            Peer finished = simulation.connect(server).write(start).shutdownOutput();
            assertThat(finished.readText()).startsWith(protocol + "\n");
            assertThat(finished.state()).isEqualTo(Peer.State.EOF);
        });
    }

    @ParameterizedTest
    @CsvSource({"x, false, BAD_INPUT", "GE, false, TIMED_OUT", "GE, true, TRUNCATED", "'', true, PEER_CLOSED"})
    void withoutAFallbackTheConnectionClosesWithTheReason(String start, boolean eof, Kind kind) {
        Simulation.run(5, simulation -> {
            var end = new CompletableFuture<CloseReason>();
            Server server = simulation.serve(p -> {
                p.connection().closed().thenAccept(end::complete);
                return RULES.initialize(p);
            });
            Peer peer = simulation.connect(server).write(start);
            if (eof) {
                peer.shutdownOutput();
            }
            simulation.runUntil(end::isDone);
            assertThat(end.join().kind()).isEqualTo(kind);
            assertThat(peer.readText()).isEmpty();
        });
    }

    @Test
    void detectorsNest() {
        Simulation.run(5, simulation -> {
            Server server = simulation.serve(new Detector().startsWith("G", RULES));
            assertThat(simulation.connect(server).write("GET /ws\n").readText()).isEqualTo("long\nGET /ws\n");
        });
    }

    /** A protocol that says its name, and then echoes lines. */
    private static Initializer speaking(String name) {
        return p -> p.add(Codecs.lines()).handle(new ChannelHandler<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) {
                channel.write(name);
            }

            @Override
            public void onRead(Channel<String> channel, String line) {
                channel.write(line);
            }
        });
    }
}
