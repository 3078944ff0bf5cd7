package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.PassingStage;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A user's codec or conversion that throws. */
class CodecFailureTest {
    private final IOException trouble = new IOException("cannot handle '!'");

    /** Reads one character at a time and writes strings as they are. Both throw when they come to '!'. */
    private final class Touchy extends Codec<String, String> {
        @Override
        protected String decode(Buffer in) throws IOException {
            return in.isEmpty() ? null : String.valueOf((char) checked(in.readByte()));
        }

        @Override
        protected void encode(String message, Buffer out) throws IOException {
            for (byte next : Packets.text(message)) {
                out.writeByte(checked(next));
            }
        }

        private byte checked(byte value) throws IOException {
            if (value == '!') {
                throw trouble;
            }
            return value;
        }
    }

    @OnEveryIo
    void aWriteThatCannotBeEncodedLeavesNoPartAndClosesTheChannel(Rig rig) throws Exception {
        inEveryPlace(
                rig,
                (channel, _) -> {
                    channel.write("before");
                    channel.write("partial".repeat(10_000) + "!");
                    channel.write("after");
                },
                (received, reason) -> {
                    assertThat(received).isEqualTo("before");
                    assertThat(reason.kind()).isEqualTo(Kind.ERROR);
                    assertThat(reason.cause()).isSameAs(trouble);
                    assertThat(reason.unsent()).isTrue();
                });
        assertThat(rig.warnings).hasSize(4);
    }

    @OnEveryIo
    void aSendThatCannotBeEncodedLeavesNoPartAndFailsOnlyItsFuture(Rig rig) throws Exception {
        inEveryPlace(
                rig,
                (channel, failures) -> {
                    channel.write("before");
                    failures.add(channel.send("partial".repeat(10_000) + "!"));
                    channel.write("after");
                    channel.close();
                },
                (received, reason) -> {
                    assertThat(received).isEqualTo("beforeafter");
                    assertThat(reason.isOrderly()).as("%s", reason).isTrue();
                });
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryIo
    void aDecoderThatThrowsClosesTheChannelAndIsLoggedAsABug(Rig rig) throws Exception {
        var handler = new Echoer<String>();
        assertThat(Packets.exchange(rig, p -> p.add(new Touchy()).handle(handler), "ab!cd"))
                .isEqualTo("ab");
        assertThat(handler.reason().kind()).isEqualTo(Kind.ERROR);
        assertThat(handler.reason().cause()).isSameAs(trouble);
        assertThat(rig.warnings).singleElement().matches(warning -> warning.getThrown() == trouble);
    }

    @OnEveryIo
    void aFailedConversionCostsOneMessageIfTheHandlerTakesTheError(Rig rig) throws Exception {
        var handler = new Echoer<Integer>() {
            @Override
            public void onError(Channel<Integer> channel, Exception cause) {
                channel.write(cause instanceof NumberFormatException ? 0 : -1);
            }
        };
        assertThat(Packets.exchange(rig, numbers(handler), "1\nx\n3\n")).isEqualTo("<1>\n<0>\n<3>\n");
        assertThat(handler.reason().kind()).isEqualTo(Kind.PEER_CLOSED);
    }

    @OnEveryIo
    void aFailedConversionThatNobodyTakesClosesTheChannel(Rig rig) throws Exception {
        var handler = new Echoer<Integer>();
        assertThat(Packets.exchange(rig, numbers(handler), "1\nx\n3\n")).isEqualTo("<1>\n");
        assertThat(handler.reason().cause()).isInstanceOf(NumberFormatException.class);
    }

    private static Initializer numbers(ChannelHandler<Integer, Integer> handler) {
        return p -> p.add(Codecs.lines())
                .map(Integer::valueOf, (Integer n) -> "<" + n + ">")
                .handle(handler);
    }

    private interface Writes {
        void run(Channel<String> channel, List<CompletableFuture<Void>> mustFail);
    }

    private interface Outcome {
        void check(String received, CloseReason reason);
    }

    /** Writes on and off the loop, with the codec alone and between two other stages. */
    private void inEveryPlace(Rig rig, Writes writes, Outcome outcome) throws Exception {
        for (boolean onLoop : List.of(true, false)) {
            for (boolean alone : List.of(true, false)) {
                var handler = new Recorder<String, String>();
                var mustFail = new ArrayList<CompletableFuture<Void>>();
                var client = rig.connect(rig.serve(p -> alone
                        ? p.add(new Touchy()).handle(handler)
                        : p.add(new PassingStage<>())
                                .add(new Touchy())
                                .add(new PassingStage<>())
                                .handle(handler)));
                var channel = handler.channel();
                if (onLoop) {
                    rig.loop().execute(() -> writes.run(channel, mustFail));
                } else {
                    writes.run(channel, mustFail);
                }
                String received = Wire.readToEof(client);
                client.close();
                outcome.check(received, handler.reason());
                for (var receipt : mustFail) {
                    assertThatThrownBy(() -> Rig.await(receipt)).cause().isSameAs(trouble);
                }
            }
        }
    }
}
