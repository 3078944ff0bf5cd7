package io.gyre.benchmarks.load;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;

/** See {@link Shape#churn}. A TLS connection closes at once, and so drops the ticket that it could resume with. */
final class Churn extends Load {
    private final Script script;

    Churn(Target target, int clients, Script script) {
        super(target);
        this.script = script;
        for (int i = 0; i < clients; i++) {
            visit();
        }
    }

    private void visit() {
        var visitor = new Conversation(this, script) {
            @Override
            void onReady(Channel<Payload> channel) {
                if (script.isSecure()) {
                    channel.close();
                    channel.connection().closed().thenRun(() -> onReply(channel));
                } else {
                    channel.write(script.request());
                }
            }

            @Override
            void onReply(Channel<Payload> channel) {
                answers++;
                channel.abort();
                if (!stopped) {
                    visit();
                }
            }
        };
        connect(0, script.isSecure(), visitor).whenComplete((_, failure) -> {
            if (failure != null) {
                fail(failure);
            }
        });
    }
}
