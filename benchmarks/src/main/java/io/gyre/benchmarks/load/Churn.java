package io.gyre.benchmarks.load;

import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;

/** See {@link Shape#churn}. A full TLS handshake asks for a new name, and then closes at once. */
final class Churn extends Load {
    private final Script script;
    private final boolean resumes;
    private long visits;
    private int client;

    Churn(Target target, int clients, Script script, boolean resumes) {
        super(target);
        this.resumes = resumes;
        this.script = script;
        for (int i = 0; i < clients; i++) {
            int index = i;
            target.loop().next().execute(() -> visit(index));
        }
    }

    @Override
    String serverName() {
        return Target.ANY_NAME.replace("*", "v" + (resumes ? client : visits++));
    }

    private void visit(int index) {
        client = index;
        var visitor = new Conversation(this, script) {
            @Override
            void onReady(Channel<Payload> channel) {
                if (script.isSecure() && !resumes) {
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
                    visit(index);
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
