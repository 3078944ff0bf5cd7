package io.gyre.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.spi.loop.Checks;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves several protocols on one port. It looks at a connection's first bytes without consuming them, and builds the
 * pipeline of the first rule that matches. Pass it wherever an initializer goes. An immutable value.
 */
public final class Detector implements Initializer {
    /** A rule that has seen this much and still cannot tell does not match. */
    private static final int MAX_PEEK_BYTES = 16 * 1024;

    /** What a rule makes of the bytes so far. */
    public enum Match {
        /** They are its protocol. */
        YES,
        /** They are not, whatever follows. */
        NO,
        /** It needs more. Later rules wait too, so that the choice does not depend on how the bytes were split. */
        NOT_YET;

        /** Whether a buffer begins with a prefix. */
        public static Match prefix(Bytes prefix, Buffer in) {
            for (int i = 0; i < Math.min(prefix.size(), in.size()); i++) {
                if (in.getByte(i) != prefix.get(i)) {
                    return NO;
                }
            }
            return in.size() >= prefix.size() ? YES : NOT_YET;
        }
    }

    private record Rule(Function<Buffer, Match> test, Initializer pipeline) {}

    private final List<Rule> rules;
    private final @Nullable Initializer fallback;
    private final Duration timeout;

    /** A detector without rules, that waits for up to 10 seconds. */
    public Detector() {
        this(List.of(), null, Duration.ofSeconds(10));
    }

    private Detector(List<Rule> rules, @Nullable Initializer fallback, Duration timeout) {
        this.rules = rules;
        this.fallback = fallback;
        this.timeout = timeout;
    }

    /** This detector with a further rule, for connections that begin with the given text in UTF-8. */
    public Detector startsWith(String prefix, Initializer pipeline) {
        return startsWith(Bytes.of(prefix), pipeline);
    }

    /** This detector with a further rule, for connections that begin with the given bytes. */
    public Detector startsWith(Bytes prefix, Initializer pipeline) {
        Checks.inRange("the size of a prefix", prefix.size(), 1, MAX_PEEK_BYTES);
        return when(in -> Match.prefix(prefix, in), pipeline);
    }

    /**
     * This detector with a further rule. The test runs on the loop, gets from one byte to 16 KiB, and must consume
     * none.
     */
    public Detector when(Function<Buffer, Match> test, Initializer pipeline) {
        var rule = new Rule(Objects.requireNonNull(test, "test"), Objects.requireNonNull(pipeline, "pipeline"));
        return new Detector(Stream.concat(rules.stream(), Stream.of(rule)).toList(), fallback, timeout);
    }

    /**
     * This detector with a pipeline for connections that match no rule, which are otherwise closed. A client that says
     * nothing gets it after the timeout or at its EOF, so it can be a protocol in which the server speaks first.
     */
    public Detector otherwise(Initializer pipeline) {
        return new Detector(rules, Objects.requireNonNull(pipeline, "pipeline"), timeout);
    }

    /** This detector with another time after which rules that need more bytes do not match. */
    public Detector timeout(Duration time) {
        Checks.positiveNanos("timeout", time);
        return new Detector(rules, fallback, time);
    }

    @Override
    public Ready<?> initialize(ChannelPipeline<Buffer, Payload> pipeline) {
        return pipeline.add(new Look()).handle((_, _) -> {});
    }

    private final class Look extends Deadline<Buffer, Payload> {
        private @Nullable Buffer seen;

        Look() {
            super(timeout);
        }

        @Override
        public void onRead(Channel<Payload> channel, Buffer in) {
            // A rule that saw more in one large read could decide otherwise than after many small ones.
            seen = in.size() <= MAX_PEEK_BYTES
                    ? in
                    : new Buffer().writeString(in.getString(0, MAX_PEEK_BYTES, ISO_8859_1), ISO_8859_1);
            if (!choose(in.size() >= MAX_PEEK_BYTES)) {
                giveUp(CloseReason.of(Kind.BAD_INPUT, "the first bytes match none of the protocols on this port"));
            }
        }

        @Override
        public void onEof(Channel<Payload> channel) {
            if (seen == null && fallback == null) {
                close();
            } else if (!choose(true)) {
                giveUp(CloseReason.of(Kind.TRUNCATED, "the input ended before its protocol could be told"));
            }
        }

        @Override
        void onDeadline() {
            if (!choose(true)) {
                giveUp(CloseReason.of(
                        Kind.TIMED_OUT, "the protocol could not be told within the timeout (" + timeout + ")"));
            }
        }

        /** Returns false if no rule matches, or ever will. */
        private boolean choose(boolean last) {
            for (Rule rule : rules) {
                Match match = seen == null ? Match.NOT_YET : rule.test.apply(seen);
                if (match == Match.YES) {
                    upgradeTo(rule.pipeline);
                }
                if (match == Match.YES || (match == Match.NOT_YET && !last)) {
                    return true;
                }
            }
            return false;
        }

        private void giveUp(CloseReason reason) {
            if (fallback != null) {
                upgradeTo(fallback);
            } else {
                close(reason);
            }
        }
    }
}
