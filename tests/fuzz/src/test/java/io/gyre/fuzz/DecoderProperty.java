package io.gyre.fuzz;

import com.sun.management.ThreadMXBean;
import io.gyre.buffer.Bytes;
import io.gyre.testkit.CodecVerifier.Decoded;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;

/**
 * Any input, however it is cut, gives the same messages and then the same verdict, which is a clean end or bad input.
 * The decoder holds no more than its limit, and its steps and allocation are linear in the bytes that have really
 * arrived. It must be loaded by the {@link CountingLoader}.
 */
public final class DecoderProperty implements BiPredicate<String, byte[]> {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int MAX_BYTES_FOR_EVERY_CUT = 64;

    private static final int STEPS_PER_BYTE = 32;
    private static final int STEPS_PER_INPUT = 256;
    private static final int ALLOCATION_PER_BYTE = 32;
    private static final int ALLOCATION_PER_READ = 64;
    private static final int ALLOCATION_PER_MESSAGE = 512;

    /** Enough for a codec, and an exception with its stack trace. */
    private static final int ALLOCATION_PER_INPUT = 32 * 1024;

    /** Checks the case that the bytes stand for, and returns whether it had any message. */
    @Override
    public boolean test(String name, byte[] tape) {
        var choices = new Choices(tape);
        Decoder<?, ?> decoder = Decoders.BY_NAME.get(name).apply(choices);
        int firstCut = choices.size(Decoder.SIZE_BITS);
        int readBytes = choices.size(Decoder.SIZE_BITS);
        return check(decoder, Inputs.make(decoder, choices), firstCut, readBytes);
    }

    private static <I> boolean check(Decoder<I, ?> decoder, Bytes input, int firstCut, int readBytes) {
        Decoded<I> whole = decodeWithinBounds(decoder, input);
        compare(decoder, input, whole, cuts(input, 1, 1));
        compare(decoder, input, whole, cuts(input, firstCut, readBytes));
        if (input.size() <= MAX_BYTES_FOR_EVERY_CUT) {
            for (int cut = 1; cut < input.size(); cut++) {
                compare(decoder, input, whole, cut);
            }
        }
        return !whole.messages().isEmpty();
    }

    private static int[] cuts(Bytes input, int first, int apart) {
        return IntStream.iterate(first, cut -> cut < input.size(), cut -> cut + apart)
                .toArray();
    }

    private static <I> void compare(Decoder<I, ?> decoder, Bytes input, Decoded<I> whole, int... cuts) {
        Decoded<I> cut = decodeWithinBounds(decoder, input, cuts);
        if (cut.verdict() != whole.verdict()) {
            throw failure("ends in " + cut.failure() + ", but uncut in " + whole.failure(), input, cuts);
        }
        if (!decoder.meaning().apply(cut.messages()).equals(decoder.meaning().apply(whole.messages()))) {
            throw failure("gives other messages than it does uncut", input, cuts);
        }
    }

    private static <I> Decoded<I> decodeWithinBounds(Decoder<I, ?> decoder, Bytes input, int... cuts) {
        Cost<I> cost = measure(decoder, input, cuts);
        Decoded<I> decoded = cost.decoded;
        long mayAllocate = ALLOCATION_PER_INPUT
                + (long) ALLOCATION_PER_BYTE * decoder.weight() * input.size()
                + (long) ALLOCATION_PER_READ * cuts.length
                + (long) ALLOCATION_PER_MESSAGE * decoded.messages().size();
        // The first run of any code also pays for loading and linking it, so only a second excess counts.
        if (cost.allocatedBytes > mayAllocate && measure(decoder, input, cuts).allocatedBytes > mayAllocate) {
            throw failure("allocates " + cost.allocatedBytes + " bytes, not at most " + mayAllocate, input, cuts);
        }
        long mayHold = (long) decoder.limit() + decoder.framingBytes();
        if (decoded.peakHeldBytes() > mayHold) {
            throw failure("holds " + decoded.peakHeldBytes() + " bytes, not at most " + mayHold, input, cuts);
        }
        return decoded;
    }

    private record Cost<I>(Decoded<I> decoded, long allocatedBytes) {}

    private static <I> Cost<I> measure(Decoder<I, ?> decoder, Bytes input, int... cuts) {
        long maySteps = decoder.weight() * (STEPS_PER_INPUT + (long) STEPS_PER_BYTE * input.size());
        long before = THREADS.getCurrentThreadAllocatedBytes();
        Steps.allow(maySteps);
        try {
            Decoded<I> decoded = decoder.verifier().decode(input, cuts);
            if (Steps.left() == maySteps && !input.isEmpty()) {
                throw new IllegalStateException("steps are not being counted");
            }
            return new Cost<>(decoded, THREADS.getCurrentThreadAllocatedBytes() - before);
        } catch (Steps.TooMany e) {
            throw new AssertionError(describe(input, cuts) + " takes more than " + maySteps + " steps", e);
        } finally {
            Steps.allow(Long.MAX_VALUE);
        }
    }

    private static AssertionError failure(String what, Bytes input, int... cuts) {
        return new AssertionError(describe(input, cuts) + " " + what);
    }

    private static String describe(Bytes input, int... cuts) {
        int[] shown = Arrays.copyOf(cuts, Math.min(cuts.length, 3));
        return input + ", cut at " + Arrays.toString(shown) + (cuts.length > shown.length ? " and so on," : ",");
    }
}
