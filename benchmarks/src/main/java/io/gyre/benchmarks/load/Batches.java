package io.gyre.benchmarks.load;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

/** See {@link Shape#batches}. Nobody sends a second batch until all have had their first. */
final class Batches extends Load {
    private final int connections;
    private final int depth;
    private final boolean repeats;
    private final List<Runnable> waiting = new ArrayList<>();
    private final CompletableFuture<Boolean> allAnswered = new CompletableFuture<>();

    Batches(Target target, int connections, int depth, List<Script> scripts, boolean repeats) {
        super(target);
        this.connections = connections;
        this.depth = depth;
        this.repeats = repeats;
        List<Bytes> batches = scripts.stream()
                .map(script -> Script.repeat(script.request(), depth))
                .toList();
        IntFunction<Script> scriptOf = index -> scripts.get(index % scripts.size());
        connectAll(
                connections, scriptOf, index -> new Asker(scriptOf.apply(index), batches.get(index % batches.size())));
        awaitReplies(allAnswered);
    }

    private final class Asker extends Conversation {
        private final Bytes batch;
        private final int answersPerBatch;
        private int missing;

        Asker(Script script, Bytes batch) {
            super(Batches.this, script);
            this.batch = batch;
            answersPerBatch = depth * script.answers();
        }

        @Override
        void onReady(Channel<Payload> channel) {
            missing = depth;
            channel.write(batch);
        }

        @Override
        void onReply(Channel<Payload> channel) {
            if (--missing > 0) {
                return;
            }
            answers += answersPerBatch;
            if (waiting.size() == connections) {
                onReady(channel);
                return;
            }
            waiting.add(() -> onReady(channel));
            if (waiting.size() == connections && allAnswered.complete(true) && repeats) {
                waiting.forEach(Runnable::run);
            }
        }
    }
}
