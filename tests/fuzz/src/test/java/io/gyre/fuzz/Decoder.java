package io.gyre.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Codec;
import io.gyre.testkit.CodecVerifier;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A codec with its settings chosen, and what the property must know of it.
 *
 * @param limit the most that a message may hold
 * @param framingBytes how much more than that may wait between two reads
 * @param samples make pieces of input that chance alone would seldom find
 * @param meaning the part of the messages that must not depend on how the input was cut
 * @param weight how many times the steps and allocation of a framing codec it may take
 */
record Decoder<I, O>(
        CodecVerifier<I, O> verifier,
        int limit,
        int framingBytes,
        List<Function<Choices, Bytes>> samples,
        Function<List<I>, Object> meaning,
        int weight) {
    /** Messages reach 32 KiB, which is past the size at which frames are collected outside the input. */
    static final int SIZE_BITS = 15;

    static <I, O> Decoder<I, O> of(Supplier<Codec<I, O>> codecs, int limit, int framingBytes) {
        return new Decoder<>(CodecVerifier.of(codecs), limit, framingBytes, List.of(), messages -> messages, 1);
    }

    /** With words of the protocol, in which each character is a byte. */
    Decoder<I, O> words(String... words) {
        return with(choices -> Bytes.of(choices.oneOf(List.of(words)), ISO_8859_1));
    }

    /** With what the encoder makes of messages of any size, and often of one next to the limit. */
    Decoder<I, O> messages(IntFunction<O> ofSize) {
        return with(choices -> {
            boolean nearLimit = limit <= 1 << SIZE_BITS && choices.between(0, 2) == 0;
            O message = ofSize.apply(nearLimit ? limit + choices.between(-1, 1) : choices.size(SIZE_BITS) - 1);
            try {
                return verifier.encode(List.of(message));
            } catch (IllegalArgumentException cannotBeFramed) {
                return Bytes.EMPTY;
            }
        });
    }

    /** For a decoder that passes a stream on in whatever parts have arrived. */
    Decoder<I, O> meaning(Function<List<I>, Object> joined) {
        return new Decoder<>(verifier, limit, framingBytes, samples, joined, weight);
    }

    Decoder<I, O> weighing(int times) {
        return new Decoder<>(verifier, limit, framingBytes, samples, meaning, times);
    }

    Decoder<I, O> with(Function<Choices, Bytes> sample) {
        var all = Stream.concat(samples.stream(), Stream.of(sample)).toList();
        return new Decoder<>(verifier, limit, framingBytes, all, meaning, weight);
    }
}
