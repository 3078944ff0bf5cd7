package io.gyre.fuzz;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;

/** Builds input from a decoder's samples and from noise, so that it is often good for a while before it goes wrong. */
final class Inputs {
    private static final int MAX_PIECES = 32;
    private static final int ENOUGH_BYTES = 64 * 1024;

    private Inputs() {}

    static Bytes make(Decoder<?, ?> decoder, Choices choices) {
        var input = new Buffer();
        for (int left = choices.between(0, MAX_PIECES); left > 0 && input.size() < ENOUGH_BYTES; left--) {
            if (choices.isSpent()) {
                break;
            }
            Bytes piece = decoder.samples().isEmpty() || choices.between(0, 3) == 0
                    ? choices.raw(choices.size(6))
                    : choices.oneOf(decoder.samples()).apply(choices);
            if (!piece.isEmpty()) {
                append(piece, input, choices);
            }
        }
        return input.readBytes(input.size());
    }

    private static void append(Bytes piece, Buffer input, Choices choices) {
        int start = input.size();
        input.write(piece);
        switch (choices.between(0, 9)) {
            case 7 -> input.truncate(start + Math.min(piece.size(), choices.size(Decoder.SIZE_BITS)) - 1);
            case 8 -> input.setByte(start + Math.min(piece.size(), choices.size(6)) - 1, choices.between(0, 255));
            case 9 -> {
                for (int left = choices.size(Decoder.SIZE_BITS) / piece.size(); left > 0; left--) {
                    input.write(piece);
                }
            }
            default -> {}
        }
    }
}
