package io.gyre.examples;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Codec;
import java.util.List;

/** Shows the package's codec to the fuzzer. */
public final class RespCommands {
    public static final int MAX_BYTES = RespCodec.MAX_COMMAND_BYTES;

    private RespCommands() {}

    public static Codec<List<Bytes>, ?> codec() {
        return new RespCodec();
    }
}
