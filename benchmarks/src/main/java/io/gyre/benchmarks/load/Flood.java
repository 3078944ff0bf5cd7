package io.gyre.benchmarks.load;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;

/** See {@link Shape#flood}. */
final class Flood extends Load {
    private static final int BATCH_BYTES = 32 * 1024;
    private static final int BATCHES = 8;

    Flood(Target target, Script script) {
        super(target);
        int depth = BATCH_BYTES / script.request().size();
        Bytes batch = Script.repeat(script.request(), depth);
        connectAll(1, _ -> script, _ -> new Conversation(this, script) {
            @Override
            void onReady(Channel<Payload> channel) {
                channel.write(Script.repeat(batch, BATCHES));
            }

            @Override
            void onReply(Channel<Payload> channel) {
                if (++answers % depth == 0) {
                    channel.write(batch);
                }
            }
        });
    }
}
