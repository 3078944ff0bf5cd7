package io.gyre.benchmarks.load;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;

/** See {@link Shape#broadcast}. The replies to the members' first frames count as the first broadcast. */
final class Audience extends Load {
    Audience(Target target, int members, Script script) {
        super(target);
        connectAll(members, _ -> script, _ -> new Conversation(this, script) {
            @Override
            void onReady(Channel<Payload> channel) {
                channel.write(script.request());
            }

            @Override
            void onReply(Channel<Payload> channel) {
                if (++answers % members == 0) {
                    onReady(channel);
                }
            }
        });
    }
}
