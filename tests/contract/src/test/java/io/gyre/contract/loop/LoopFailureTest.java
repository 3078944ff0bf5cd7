package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;

class LoopFailureTest {
    private final IOException fault = new IOException("the poller broke");
    private volatile Thread doomed;

    @OnEveryTransport
    void whateverATaskOrTimerThrowsIsLoggedAndTheLoopLives(Rig rig) throws Exception {
        var client = rig.connect(rig.serve(Loops.ECHO));
        var error = new StackOverflowError();
        var exception = new IllegalStateException();
        rig.loop().execute(() -> {
            throw error;
        });
        rig.loop().executeAtTail(() -> {
            throw exception;
        });
        rig.loop()
                .schedule(
                        () -> {
                            throw error;
                        },
                        Duration.ZERO);
        Rig.await("all three are logged", () -> rig.warnings.size() == 3);
        assertThat(rig.warnings).extracting(LogRecord::getThrown).containsExactlyInAnyOrder(error, exception, error);
        Loops.assertEchoes(client);
    }

    @OnEveryTransport
    void anErrorFromAHandlerClosesOnlyItsChannelEvenIfTheLoggerThrows(Rig rig) throws Exception {
        var bystander = rig.connect(rig.serve(Loops.ECHO));
        var error = new AssertionError("from the handler");
        var handler = new Recorder<String, String>() {
            @Override
            public void onRead(Channel<String> channel, String line) {
                rig.loop().execute(() -> {
                    throw error;
                });
                throw error;
            }
        };
        var attempts = new AtomicInteger();
        Logger logger = Logger.getLogger("io.gyre");
        rig.closeLater(() -> logger.setFilter(null));
        logger.setFilter(_ -> {
            attempts.incrementAndGet();
            throw new OutOfMemoryError("from the logger");
        });
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle(handler)));
        Wire.write(client, "boom\n");
        assertThat(Wire.readToEof(client)).isEmpty();
        client.close();
        assertThat(handler.reason().cause()).isSameAs(error);
        assertThat(attempts).hasValue(2);
        Loops.assertEchoes(bystander);
    }

    @OnEveryTransport
    void aHandlerThatInterruptsItsThreadClosesNothingAndTheLoopSleepsAgain(Rig rig) throws Exception {
        var server = rig.serve(p -> {
            Thread.currentThread().interrupt();
            return p.add(Codecs.lines()).handle((channel, line) -> {
                Thread.currentThread().interrupt();
                channel.write(line);
            });
        });
        for (var client : List.of(rig.connect(server), rig.connect(server))) {
            Loops.assertEchoes(client);
            Loops.assertEchoes(client);
        }
        Rig.assertSleeps(rig.loop());
        assertThat(server.connections()).isEqualTo(2);
    }

    @OnEveryTransport
    void aLoopThatCannotGoOnClosesItsChannelsAndFailsItsFutures(Rig rig) throws Exception {
        var group = fragileGroup(rig, 1);
        EventLoop loop = group.next();
        var handler = new Recorder<Bytes, Bytes>();
        var server = Rig.bind(rig.server(group, group)
                .sendBufferBytes(4096)
                .pipeline(p -> p.add(Codecs.lengthPrefixed()).handle(handler)));
        rig.connect(server);
        var channel = handler.channel();
        var megabyte = Bytes.copyOf(new byte[1_000_000]);
        var sends = Stream.generate(() -> channel.send(megabyte)).limit(16).toList();
        var scheduled = loop.asScheduledExecutor().schedule(() -> {}, 1, HOURS);
        var client = rig.client(group).pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
        var connect = Rig.callOn(loop, () -> {
            doomed = Thread.currentThread();
            return client.connect(Loops.address(server));
        });
        assertThatThrownBy(() -> Rig.await(group.terminated())).hasRootCause(fault);
        assertThat(handler.reason().kind()).isEqualTo(CloseReason.Kind.ERROR);
        assertThat(handler.reason().cause()).isSameAs(fault);
        assertThat(handler.reason().unsent()).isTrue();
        assertThatThrownBy(() -> Rig.await(sends.getLast())).hasCauseInstanceOf(ChannelClosedException.class);
        assertThat(connect).isCompletedExceptionally();
        assertThat(scheduled.isCancelled()).isTrue();
        assertThat(server.closed()).isDone();
        assertThat(rig.warnings).extracting(LogRecord::getThrown).contains(fault);
    }

    @OnEveryTransport
    void theOtherLoopsGetTheNewChannels(Rig rig) throws Exception {
        var group = fragileGroup(rig, 3);
        var server = Rig.bind(rig.server(group, group).pipeline(Loops.ECHO));
        EventLoop failed = breakFirstLoop(group);
        for (int i = 0; i < 12; i++) {
            Loops.assertEchoes(rig.connect(server));
            assertThat(group.next()).isNotSameAs(failed);
        }
        assertThat(group.loops().subList(1, 3)).allMatch(loop -> loop.connections() > 0);
        assertThat(group.terminated()).isNotDone();
    }

    @OnEveryTransport
    void aNewServerListensOnTheLoopsThatAreLeft(Rig rig) throws Exception {
        var group = fragileGroup(rig, 2);
        breakFirstLoop(group);
        Loops.assertEchoes(rig.connect(Rig.bind(rig.server(group, group).pipeline(Loops.ECHO))));
    }

    private EventLoopGroup fragileGroup(Rig rig, int loops) {
        return rig.group(builder -> Internals.withTransport(builder.loops(loops), Loops.spiedOn(rig, method -> {
            if (method.equals("poll") && Thread.currentThread() == doomed) {
                throw fault;
            }
        })));
    }

    private EventLoop breakFirstLoop(EventLoopGroup group) {
        EventLoop loop = group.loops().getFirst();
        loop.execute(() -> doomed = Thread.currentThread());
        Rig.await("the loop has ended", () -> !Internals.thread(loop).isAlive());
        return loop;
    }
}
