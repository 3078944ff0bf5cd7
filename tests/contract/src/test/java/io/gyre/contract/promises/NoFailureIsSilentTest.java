package io.gyre.contract.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.logging.LogRecord;

class NoFailureIsSilentTest {
    @OnEveryIo
    void thePeersEofIsAnOrderlyEnd(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        Wire.write(end.peer(), "a\n");
        end.peer().close();
        end.handler().assertEnded(Kind.PEER_CLOSED, false);
        assertThat(end.handler().reason().isOrderly()).isTrue();
        assertThat(Rig.await(end.channel().connection().closed()))
                .isEqualTo(end.handler().reason());
        assertThat(end.handler().events).containsExactly("open", "read a", "eof", "close");
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryIo
    void onCloseComesOnceAndLastWhateverIsCalledAfterwards(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        var channel = end.channel();
        channel.close();
        channel.close();
        assertThat(Wire.readToEof(end.peer())).isEmpty();
        end.peer().close();
        end.handler().assertEnded(Kind.CLOSED, false);
        Runnable everything = () -> {
            channel.pauseReading();
            channel.resumeReading();
            channel.shutdownOutput();
            channel.close();
            channel.abort();
            assertThat(List.of(channel.write("late"), channel.isOpen(), channel.isWritable()))
                    .containsOnly(false);
            assertThat(channel.send("late")).isCompletedExceptionally();
        };
        everything.run();
        end.onLoop(everything);
        Rig.await(channel.drained());
        Rig.await(rig.group().shutdown(Duration.ZERO));
        assertThat(end.handler().events).containsExactly("open", "close");
    }

    @OnEveryIo
    void aResetIsALostConnection(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        Wire.reset(end.peer());
        end.handler().assertEnded(Kind.CONNECTION_LOST, false);
        assertThat(end.handler().reason().cause()).isInstanceOf(IOException.class);
        assertThat(end.handler().events).containsExactly("open", "close");
    }

    @OnEveryIo
    void aResetWithOutputQueuedSaysSoAndFailsWhatWaitsForIt(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        var sent = end.channel().send(Bulk.tooMuch(rig));
        var drained = end.channel().drained();
        end.peer().getInputStream().skipNBytes(1);
        Wire.reset(end.peer());
        end.handler().assertEnded(Kind.CONNECTION_LOST, true);
        for (var future : List.of(sent, drained, end.channel().drained())) {
            assertThatThrownBy(() -> Rig.await(future)).hasCauseInstanceOf(ChannelClosedException.class);
        }
    }

    @OnEveryIo
    void aResetDuringACloseReplacesTheOrderlyReason(Rig rig) throws Exception {
        var end = Accepted.raw(rig, rig.server());
        end.channel().write(Bulk.tooMuch(rig));
        end.channel().close();
        end.peer().getInputStream().skipNBytes(1);
        Wire.reset(end.peer());
        end.handler().assertEnded(Kind.CONNECTION_LOST, true);
    }

    @OnEveryIo
    void aServerShutdownIsReportedAsOne(Rig rig) throws Exception {
        var handler = new Probe<Buffer, Payload>();
        var server = Rig.bind(rig.server().closeTimeout(Duration.ZERO).pipeline(p -> p.handle(handler)));
        rig.connect(server);
        handler.channel();
        server.close();
        handler.assertEnded(Kind.SHUTDOWN, false);
    }

    @OnEveryIo
    void theFirstReasonThatIsNotOrderlyStands(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        var reason = CloseReason.of(Kind.REJECTED, "too busy");
        end.onLoop(() -> {
            end.channel().close(reason);
            end.channel().abort();
        });
        assertThat(end.handler().reason()).isEqualTo(reason);
    }

    @OnEveryIo
    void eofInsideAMessageIsTruncation(Rig rig) throws Exception {
        var handler = new Probe<Bytes, Bytes>();
        var end = Accepted.open(
                rig, rig.server().pipeline(p -> p.add(Codecs.fixedLength(4)).handle(handler)), handler);
        Wire.write(end.peer(), "abc");
        end.peer().close();
        handler.assertEnded(Kind.TRUNCATED, false);
    }

    @OnEveryIo
    void badInputClosesWithoutAWarning(Rig rig) throws Exception {
        var end = Accepted.lines(rig, new Probe<>((_, line) -> {
            throw new BadInputException("no such command: " + line);
        }));
        Wire.write(end.peer(), "dance\n");
        end.peer().shutdownOutput();
        end.handler().assertEnded(Kind.BAD_INPUT, false);
        assertThat(end.handler().reason().message()).contains("dance");
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryIo
    void anExceptionClosesItsChannelAloneAndIsLogged(Rig rig) throws Exception {
        var thrown = new IOException("broken handler");
        assertClosesAlone(rig, thrown, (_, _) -> {
            throw thrown;
        });
    }

    @OnEveryIo
    void anErrorClosesItsChannelAloneAndIsLogged(Rig rig) throws Exception {
        var thrown = new StackOverflowError();
        assertClosesAlone(rig, thrown, (_, _) -> {
            throw thrown;
        });
    }

    @OnEveryIo
    void anExceptionThatOnErrorTakesLeavesTheChannelOpen(Rig rig) throws Exception {
        var end = Accepted.lines(rig, new Probe<>((channel, line) -> channel.write("" + Integer.parseInt(line))) {
            @Override
            public void onError(Channel<String> channel, Exception cause) {
                channel.write("not a number");
            }
        });
        Wire.write(end.peer(), "x\n7\n");
        Bulk.expect(end.peer(), Bytes.of("not a number\n7\n"));
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryIo
    void anExceptionFromOnCloseIsLoggedAndTheConnectionStillEnds(Rig rig) throws Exception {
        var thrown = new IllegalStateException("broken onClose");
        var end = Accepted.lines(rig, new Probe<>() {
            @Override
            public void onClose(Channel<String> channel, CloseReason reason) {
                throw thrown;
            }
        });
        end.peer().close();
        Rig.await(end.channel().connection().closed());
        assertThat(rig.warnings).extracting(LogRecord::getThrown).containsExactly(thrown);
    }

    @OnEveryIo
    void anInitializerThatThrowsClosesTheConnectionAndIsLogged(Rig rig) throws Exception {
        var thrown = new IllegalStateException("broken initializer");
        var server = rig.serve(_ -> {
            throw thrown;
        });
        assertThat(Wire.readToEof(rig.connect(server))).isEmpty();
        assertThat(rig.warnings).extracting(LogRecord::getThrown).containsExactly(thrown);
    }

    @OnEveryIo
    void aSendThatAnAbortOvertakesFailsWithTheReason(Rig rig) throws Exception {
        var end = Accepted.lines(rig);
        List<CompletableFuture<Void>> waiting = new ArrayList<>();
        end.whileLoopIsBusy(() -> {
            waiting.add(end.channel().send("dropped"));
            waiting.add(end.channel().drained());
            end.channel().abort();
            waiting.add(end.channel().drained());
        });
        end.handler().assertEnded(Kind.ABORTED, true);
        for (var future : waiting) {
            assertThatThrownBy(() -> Rig.await(future))
                    .cause()
                    .isInstanceOfSatisfying(
                            ChannelClosedException.class,
                            e -> assertThat(e.reason().kind()).isEqualTo(Kind.ABORTED));
        }
    }

    @OnEveryIo
    void aMessageThatCannotBeEncodedFailsItsSendButClosesTheChannelOnAWrite(Rig rig) throws Exception {
        var handler = new Probe<String, String>();
        var end = Accepted.open(
                rig,
                rig.server()
                        .pipeline(p -> p.add(Codecs.lines())
                                .<String, String>map(line -> line, number -> "" + Integer.parseInt(number))
                                .handle(handler)),
                handler);
        assertThatThrownBy(() -> Rig.await(end.channel().send("x"))).hasCauseInstanceOf(NumberFormatException.class);
        end.whileLoopIsBusy(() -> List.of("1", "y", "2").forEach(end.channel()::write));
        assertThat(Wire.readToEof(end.peer())).isEqualTo("1\n");
        end.peer().close();
        handler.assertEnded(Kind.ERROR, true);
        assertThat(rig.warnings).hasSize(1);
    }

    private static void assertClosesAlone(Rig rig, Throwable thrown, ChannelHandler<String, String> failing)
            throws Exception {
        var bystander = Accepted.lines(rig, new Probe<>(Channel::write));
        var end = Accepted.lines(rig, new Probe<>((channel, line) -> {
            channel.write("before");
            failing.onRead(channel, line);
        }));
        Wire.write(end.peer(), "a\nb\n");
        assertThat(Wire.readToEof(end.peer())).isEqualTo("before\n");
        end.peer().close();
        end.handler().assertEnded(Kind.ERROR, false);
        assertThat(end.handler().reason().cause()).isSameAs(thrown);
        assertThat(end.handler().events).containsExactly("open", "read a", "close");
        assertThat(rig.warnings).extracting(LogRecord::getThrown).containsExactly(thrown);
        Wire.write(bystander.peer(), "alive\n");
        assertThat(Wire.readLine(bystander.peer())).isEqualTo("alive");
    }
}
