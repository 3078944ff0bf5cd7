package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A codec whose bytes come from a plain stage, in buffers of that stage's own. */
class CodecAboveAStageTest {
    @Test
    void whatIsLeftInOneBufferIsNeitherLostNorHeldUpByAPause() {
        Simulation.run(20, simulation -> {
            Server server = simulation.serve(p -> p.add(Codecs.delimited(Bytes.of("|")))
                    .<Buffer, Payload>map(
                            frame -> new Buffer().write(frame),
                            bytes -> ((Buffer) bytes).readBytes(((Buffer) bytes).size()))
                    .add(Codecs.lines())
                    .handle((channel, line) -> {
                        channel.write(line);
                        channel.pauseReading();
                        channel.loop().schedule(channel::resumeReading, Duration.ofMillis(1));
                    }));
            Peer peer = simulation.connect(server).write("a\nb\nc|c\nd\ne\n|");
            simulation.advance(Duration.ofSeconds(1));
            assertThat(peer.readText()).isEqualTo("a\n|b\n|cc\n|d\n|e\n|");
        });
    }
}
