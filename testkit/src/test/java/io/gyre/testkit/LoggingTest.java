package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.stage.Detector;
import io.gyre.stage.Logging;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.ResourceBundle;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class LoggingTest {
    private static final Initializer ECHO = p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write(line));

    /** Keeps entries of level INFO and above, without the name of the connection. */
    private static final class Journal implements System.Logger {
        final List<String> entries = new ArrayList<>();

        @Override
        public String getName() {
            return "journal";
        }

        @Override
        public boolean isLoggable(Level level) {
            return level.getSeverity() >= Level.INFO.getSeverity();
        }

        @Override
        public void log(Level level, ResourceBundle bundle, String message, Throwable thrown) {
            entries.add(message.replaceFirst("^connection \\d+ with \\S+ ", "").replace(System.lineSeparator(), "\n"));
        }

        @Override
        public void log(Level level, ResourceBundle bundle, String format, Object... parameters) {
            log(level, bundle, format, (Throwable) null);
        }

        /** The text column of the dumps in the entries that begin with a word. */
        String dumped(String word) {
            return entries.stream()
                    .filter(entry -> entry.startsWith(word))
                    .flatMap(entry ->
                            Pattern.compile("\\|(.*)\\|").matcher(entry).results())
                    .map(row -> row.group(1))
                    .collect(Collectors.joining());
        }
    }

    @Test
    void eachByteAndEventIsLoggedOnceThoughInputWaitsUnreadAndThePipelineIsUpgradedAtEof() {
        Simulation.run(20, simulation -> {
            var journal = new Journal();
            var logging = new Logging(journal, Level.INFO, 1024);
            var detector = new Detector().startsWith("one\ntwo\nthree", ECHO).otherwise(ECHO);
            Server server = simulation.serve(p -> detector.initialize(p.add(logging.bytes())));
            Peer peer = simulation.connect(server);
            peer.write("one\nt").read();
            assertThat(peer.write("wo\n").shutdownOutput().readText()).isEqualTo("one\ntwo\n");

            assertThat(journal.dumped("reads")).isEqualTo("one.two.");
            assertThat(journal.dumped("writes")).isEqualTo("one.two.");
            assertThat(journal.entries)
                    .filteredOn(entry -> !entry.contains(" bytes"))
                    .containsExactly("opens", "reads EOF", "is closed: PEER_CLOSED: the peer closed the connection");
        });
    }

    @Test
    void bytesAreDumpedInRowsUpToTheLimit() {
        assertThat(logOfFrame(Level.INFO, false, "0123456789abcdef\r\n\u001b~é..."))
                .contains("""
                reads 25 bytes
                  000000  30 31 32 33 34 35 36 37 38 39 61 62 63 64 65 66  |0123456789abcdef|
                  000010  0d 0a 1b 7e c3 a9                                |...~..|
                  and 3 more""");
    }

    @Test
    void aPeersTextCannotStartALineOrMoveTheCursor() {
        String shown = "a\\u000d\\u000aSEVERE\\u001b\\u0085\\u2028\\u202e\\u005c$1{0}é12...";
        assertThat(logOfFrame(Level.INFO, true, "a\r\nSEVERE\u001b\u0085\u2028\u202e\\$1{0}é1234"))
                .hasSize(5)
                .contains("reads: " + shown, "writes: " + shown);
    }

    @Test
    void nothingIsLoggedAtALevelThatIsOff() {
        assertThat(logOfFrame(Level.DEBUG, true, "hello")).isEmpty();
    }

    /** What is logged above the codec, as text or as bytes, when one frame is echoed. */
    private static List<String> logOfFrame(Level level, boolean asText, String frame) {
        var journal = new Journal();
        var logging = new Logging(journal, level, 22);
        Bytes wire = Bytes.of(frame);
        Simulation.run(1, simulation -> {
            Server server = simulation.serve(p -> {
                var frames = p.add(Codecs.fixedLength(wire.size()));
                return asText
                        ? frames.map(Bytes::text, (String text) -> Bytes.of(text))
                                .add(logging.messages())
                                .handle((channel, text) -> channel.write(text))
                        : frames.add(logging.messages()).handle((channel, bytes) -> channel.write(bytes));
            });
            assertThat(simulation.connect(server).write(wire).shutdownOutput().read())
                    .isEqualTo(wire);
        });
        return journal.entries;
    }
}
