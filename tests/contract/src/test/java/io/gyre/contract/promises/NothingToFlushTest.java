package io.gyre.contract.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.time.Duration;

class NothingToFlushTest {
    @OnEveryIo
    void aWriteIsSentWhereverOnTheLoopItIsMade(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        var channel = end.channel();
        end.loop().execute(() -> channel.write("task"));
        assertThat(Wire.readLine(end.peer())).isEqualTo("task");
        end.loop().executeAtTail(() -> channel.write("tail"));
        assertThat(Wire.readLine(end.peer())).isEqualTo("tail");
        end.loop().schedule(() -> channel.write("timer"), Duration.ofMillis(1));
        assertThat(Wire.readLine(end.peer())).isEqualTo("timer");
        end.onLoop(() -> {
            var _ = channel.send("first").thenRun(() -> channel.write("receipt"));
        });
        assertThat(Wire.readLine(end.peer())).isEqualTo("first");
        assertThat(Wire.readLine(end.peer())).isEqualTo("receipt");
    }

    @OnEveryIo
    void aWriteFromAnotherThreadWakesTheLoop(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        for (int i = 0; i < 500; i++) {
            end.channel().write("line " + i);
            assertThat(Wire.readLine(end.peer())).isEqualTo("line " + i);
        }
    }

    @OnEveryIo
    void aWriteFromAnotherChannelsOnCloseIsSent(Rig rig) throws Exception {
        var stays = Accepted.lines(rig);
        var leaves = Accepted.lines(rig);
        var _ = leaves.handler().closed.thenRun(() -> stays.channel().write("gone"));
        leaves.peer().close();
        assertThat(Wire.readLine(stays.peer())).isEqualTo("gone");
    }

    @OnEveryIo
    void smallWritesWaitForTheEndOfTheTurn(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        int early = Rig.callOn(end.loop(), () -> {
            end.channel().write("a");
            end.channel().write("b");
            return end.peer().getInputStream().available();
        });
        assertThat(early).isZero();
        Bulk.expect(end.peer(), Bytes.of("a\nb\n"));
    }

    @OnEveryIo
    void oneLargeWriteIsSentToItsLastByte(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        end.channel().write(Bulk.tooMuch(rig));
        Bulk.expect(end.peer(), Bulk.tooMuch(rig));
    }
}
