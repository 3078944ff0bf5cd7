package io.gyre.testkit;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.DetachedCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a {@link Codec} without a socket, by feeding it the same bytes cut in many ways: whole, a byte at a time, and
 * in two at every position (at 2,000 of them, in longer input). A check that fails throws an {@link AssertionError}
 * that names the cut. Messages are compared with {@code equals}. It is immutable, and any thread may call it.
 */
public final class CodecVerifier<I, O> {
    private static final int MAX_CUTS = 2000;
    private static final int SHOWN_CHARS = 300;

    /**
     * What a codec made of some input and the EOF after it.
     *
     * @param messages those that it decoded
     * @param failure how it then refused the input, if it did
     * @param peakHeldBytes the most input that waited between two reads
     */
    public record Decoded<I>(List<I> messages, @Nullable BadInputException failure, long peakHeldBytes) {
        /** The kind of reason that a channel would close with, or null if the input was good. */
        public @Nullable Kind verdict() {
            return failure == null ? null : failure.reason().kind();
        }
    }

    private final Supplier<? extends Codec<I, O>> codecs;

    private CodecVerifier(Supplier<? extends Codec<I, O>> codecs) {
        this.codecs = Objects.requireNonNull(codecs, "codecs");
    }

    /** A verifier of the codecs that the supplier makes, such as {@code Codecs::lines}. */
    public static <I, O> CodecVerifier<I, O> of(Supplier<? extends Codec<I, O>> codecs) {
        return new CodecVerifier<>(codecs);
    }

    /** What a new codec writes for these messages. What it throws unchecked is passed on. */
    public Bytes encode(List<? extends O> messages) {
        var codec = new DetachedCodec<I, O>(codecs.get());
        var out = new Buffer();
        try {
            for (O message : messages) {
                codec.encode(message, out);
            }
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new AssertionError("the encoder threw " + e, e);
        }
        return out.readBytes(out.size());
    }

    /** Feeds a new codec the input, cut at the given rising positions, and then EOF. It may throw only bad input. */
    public Decoded<I> decode(Bytes input, int... cuts) {
        var codec = new DetachedCodec<I, O>(codecs.get());
        List<I> messages = new ArrayList<>();
        Consumer<I> collect = message -> {
            // Even a codec that makes several messages from each byte stays far below this.
            if (messages.size() > 1000 + 16L * input.size()) {
                throw new AssertionError("the decoder makes messages without consuming " + input);
            }
            messages.add(message);
        };
        long peak = 0;
        try {
            for (int i = 0, from = 0; i <= cuts.length; i++) {
                int to = i < cuts.length ? cuts[i] : input.size();
                if (to != from) {
                    codec.decode(input.slice(from, to), collect);
                    peak = Math.max(peak, codec.heldBytes());
                }
                from = to;
            }
            codec.end(collect);
            return new Decoded<>(messages, null, peak);
        } catch (BadInputException e) {
            return new Decoded<>(messages, e, peak);
        } catch (Exception e) {
            throw new AssertionError(
                    "the decoder threw " + e + ", not a BadInputException, on " + input + " " + describe(cuts), e);
        }
    }

    /** Checks that every way to cut the input gives the same messages and verdict, and returns those. */
    public Decoded<I> decodeAtEverySplit(Bytes input) {
        Decoded<I> whole = decode(input);
        int size = input.size();
        long peak = Math.max(
                whole.peakHeldBytes,
                compare(whole, input, IntStream.range(1, size).toArray()));
        for (int cut = 1; cut < size; ) {
            peak = Math.max(peak, compare(whole, input, cut));
            // Headers and terminators are near the ends, so those get every position.
            boolean nearAnEnd = Math.min(cut, size - cut) <= MAX_CUTS / 4;
            cut = nearAnEnd ? cut + 1 : Math.min(cut + Math.ceilDiv(size, MAX_CUTS / 2), size - MAX_CUTS / 4);
        }
        return new Decoded<>(whole.messages, whole.failure, peak);
    }

    /** Checks that the input gives exactly these messages, however it is cut. */
    public CodecVerifier<I, O> decodes(Bytes input, List<? extends I> messages) {
        expect(decodeAtEverySplit(input), messages, null, input);
        return this;
    }

    /** Checks that the input is refused for this kind of reason and gives no message, however it is cut. */
    public CodecVerifier<I, O> refuses(Bytes input, Kind kind) {
        expect(decodeAtEverySplit(input), List.of(), kind, input);
        return this;
    }

    /**
     * Checks that these messages come back as they were written, and that EOF in the last one is not taken for an end.
     */
    public CodecVerifier<I, O> roundTrips(List<? extends O> messages) {
        Bytes wire = encode(messages);
        expect(decodeAtEverySplit(wire), messages, null, wire);
        if (!messages.isEmpty()) {
            List<? extends O> earlier = messages.subList(0, messages.size() - 1);
            Bytes cut = wire.slice(0, Math.max(wire.size() - 1, 0));
            if (cut.size() > encode(earlier).size()) {
                expect(decode(cut), earlier, Kind.TRUNCATED, cut);
            }
        }
        return this;
    }

    /**
     * Checks that messages one below the limit and at it make the round trip, that one above it is refused, and that a
     * much longer one is refused without being held. The encoder must be willing to write those.
     *
     * @param ofSize makes a message of a size, counted as the limit is
     */
    public CodecVerifier<I, O> enforcesLimit(int limit, IntFunction<? extends O> ofSize) {
        roundTrips(List.of(ofSize.apply(limit - 1), ofSize.apply(limit)));
        refuses(encode(List.of(ofSize.apply(limit + 1))), Kind.LIMIT_EXCEEDED);
        long allowed = 2L * encode(List.of(ofSize.apply(limit))).size();
        Bytes huge = encode(List.of(ofSize.apply(Math.multiplyExact(4, limit))));
        Decoded<I> decoded = decode(huge, IntStream.range(1, huge.size()).toArray());
        expect(decoded, List.of(), Kind.LIMIT_EXCEEDED, huge);
        if (decoded.peakHeldBytes > allowed) {
            throw new AssertionError("the decoder held " + decoded.peakHeldBytes
                    + " bytes of a message before it found it longer than the limit of " + limit);
        }
        return this;
    }

    private long compare(Decoded<I> whole, Bytes input, int... cuts) {
        Decoded<I> cut = decode(input, cuts);
        if (!cut.messages.equals(whole.messages) || cut.verdict() != whole.verdict()) {
            throw new AssertionError(
                    input + " gives " + describe(whole) + " whole, but " + describe(cut) + " " + describe(cuts),
                    cut.failure);
        }
        return cut.peakHeldBytes;
    }

    private void expect(Decoded<I> decoded, List<?> messages, @Nullable Kind verdict, Bytes input) {
        if (!decoded.messages.equals(messages) || decoded.verdict() != verdict) {
            throw new AssertionError(
                    input + " should give " + describe(messages, verdict) + ", but gives " + describe(decoded),
                    decoded.failure);
        }
    }

    private static String describe(Decoded<?> decoded) {
        return describe(decoded.messages, decoded.verdict());
    }

    private static String describe(List<?> messages, @Nullable Kind verdict) {
        String text = messages.toString();
        return (text.length() > SHOWN_CHARS ? text.substring(0, SHOWN_CHARS) + "...]" : text)
                + (verdict == null ? "" : " and then " + verdict);
    }

    private static String describe(int[] cuts) {
        return switch (cuts.length) {
            case 0 -> "whole";
            case 1 -> "when cut at " + cuts[0];
            default -> "in " + (cuts.length + 1) + " pieces";
        };
    }
}
