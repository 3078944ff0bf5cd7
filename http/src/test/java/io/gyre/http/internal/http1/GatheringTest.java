package io.gyre.http.internal.http1;

import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.post;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.Response;
import io.gyre.http.internal.server.ServerSettings;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Bodies that the codec takes in one piece. */
class GatheringTest {
    private static final String DECOY = get("/decoy");

    @Test
    void theNextHeadIsFoundWhereverABodyEndsInTheCopy() {
        // Around the least size that is gathered, and around the copy's end.
        IntStream.concat(IntStream.of(1, DECOY.length(), 2048, 2049), IntStream.range(3980, 4100))
                .forEach(size -> {
                    String body = DECOY.repeat(size / DECOY.length() + 1).substring(0, size);
                    var codec = codec();
                    var in = new Buffer().write(Bytes.of(post("/a", body) + post("/b", "x") + get("/c")));
                    var seen = new StringBuilder();
                    for (Part part = codec.decode(in); part != null; part = codec.decode(in)) {
                        codec.gatherBody();
                        seen.append(
                                switch (part) {
                                    case Part.Piece piece -> piece.bytes().text();
                                    case Part.End _ -> "|";
                                    case Part.RequestHead head -> head.request();
                                    default -> part;
                                });
                    }
                    assertThat(seen).hasToString("POST /a" + body + "|POST /bx|GET /c");
                    assertThat(in.size()).isZero();
                });
    }

    @Test
    void aGatheredBodyCountsForWhatHasArrivedUntilItIsPassedOn() {
        int size = 1_000_000;
        var codec = codec();
        var in = new Buffer().write(Bytes.of(head("POST /", length(size))));
        assertThat(codec.decode(in)).isInstanceOf(Part.RequestHead.class);
        codec.gatherBody();
        long forHeads = codec.keptBytes();
        int arrived = 0;
        for (int more : List.of(0, 1, 999, 9000, size - 10_001)) {
            arrived += more;
            assertThat(codec.decode(in.write(new byte[more]))).isNull();
            assertThat(codec.keptBytes() - forHeads).isBetween((long) arrived, Math.min(8L * arrived, size));
        }
        assertThat(codec.decode(in.writeByte(0))).isEqualTo(new Part.Piece(Bytes.copyOf(new byte[size])));
        assertThat(codec.keptBytes()).isEqualTo(forHeads);
    }

    private static ServerCodec codec() {
        return new ServerCodec(
                new ServerSettings(
                        _ -> Response.ok(),
                        null,
                        _ -> false,
                        1000,
                        65_536,
                        0,
                        1,
                        1,
                        0,
                        Duration.ZERO,
                        Duration.ZERO,
                        null,
                        null),
                null);
    }
}
