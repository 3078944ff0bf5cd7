package io.gyre.contract.promises;

import static io.gyre.contract.support.Bulk.KIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.util.Collections;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

class WritesKeepTheirOrderTest {
    @OnEveryIo
    void aWorkersWriteGoesBeforeTheWriteAndCloseOfTheHandlerItSignals(Rig rig) throws Exception {
        var signal = new CompletableFuture<Void>();
        var end = Accepted.lines(rig, new Probe<>((channel, _) -> {
            Rig.await(signal);
            channel.write("B");
            channel.close();
        }));
        Wire.write(end.peer(), "go\n");
        end.handler().next();
        end.channel().write("A");
        signal.complete(null);
        assertThat(Wire.readToEof(end.peer())).isEqualTo("A\nB\n");
    }

    @OnEveryIo
    void writesFromAnotherThreadGoBeforeItsClose(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        end.whileLoopIsBusy(() -> {
            end.channel().write("A");
            end.channel().write("B");
            end.channel().close();
            assertThat(end.channel().write("late")).isFalse();
        });
        assertThat(Wire.readToEof(end.peer())).isEqualTo("A\nB\n");
    }

    @OnEveryIo
    void writesFromTheLoopAndOtherThreadsKeepTheOrderOfTheLockTheyShare(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        var next = new AtomicInteger();
        Runnable write = () -> {
            synchronized (next) {
                end.channel().write(Integer.toString(next.getAndIncrement()));
            }
        };
        for (int thread = 0; thread < 3; thread++) {
            Thread.startVirtualThread(() -> {
                for (int i = 0; i < 2000; i++) {
                    write.run();
                    end.loop().execute(write);
                }
            });
        }
        Bulk.expect(end.peer(), countTo(12_000));
    }

    @OnEveryIo
    void copiedAndReferencedPayloadsKeepTheirOrder(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        Bytes all = Bulk.tooMuch(rig);
        int[] sizes = {1, 16 * KIB, 16 * KIB - 1, 7, 70 * KIB, 0, 64 * KIB, 3, 130 * KIB};
        end.onLoop(() -> {
            for (int i = 0, at = 0; at < all.size(); i++) {
                Bytes part = all.slice(at, Math.min(all.size(), at + sizes[i % sizes.length]));
                end.channel().write(i % 2 == 0 ? new Buffer().write(part) : part);
                at += part.size();
            }
            end.channel().close();
        });
        Bulk.expectThenEof(end.peer(), all);
    }

    @OnEveryIo
    void aBufferFromAnotherThreadMayBeReusedAtOnce(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        end.whileLoopIsBusy(() -> {
            var buffer = new Buffer();
            end.channel().write(buffer.write(Bytes.of("one ")));
            end.channel().write(buffer.write(Bytes.of("two")));
            end.channel().close();
        });
        assertThat(Wire.readToEof(end.peer())).isEqualTo("one two");
    }

    @OnEveryIo
    void writesThatEachWaitForTheLastToDrainStayInOrderAtConstantStackDepth(Rig rig) throws Exception {
        int count = 100_000;
        var end = Accepted.lines(rig);
        Set<Integer> depths = ConcurrentHashMap.newKeySet();
        end.onLoop(new Runnable() {
            int next;

            @Override
            public void run() {
                if (next % 1000 == 999) {
                    depths.add(new Throwable().getStackTrace().length);
                }
                if (next < count) {
                    end.channel().write(Integer.toString(next++));
                    var _ = end.channel().drained().thenRun(this);
                }
            }
        });
        Bulk.expect(end.peer(), countTo(count));
        assertThat(Collections.max(depths) - Collections.min(depths)).isLessThan(10);
    }

    private static Bytes countTo(int count) {
        var text = new StringBuilder();
        for (int i = 0; i < count; i++) {
            text.append(i).append('\n');
        }
        return Bytes.of(text.toString());
    }
}
