package io.gyre.benchmarks.load;

import io.gyre.benchmarks.contenders.Service;
import java.util.concurrent.CompletableFuture;

/** See {@link Shape#streams}. */
final class Streams extends Load {
    private final CompletableFuture<Boolean> allAnswered = new CompletableFuture<>();
    private int unanswered;

    Streams(Target target, int connections, int depth, Script script, boolean repeats) {
        super(target);
        unanswered = connections;
        connectAll(connections, _ -> script, _ -> new StreamConversation(this, script) {
            private int missing;
            private boolean answered;

            @Override
            void onReady() {
                for (missing = 0; missing < depth; missing++) {
                    ask();
                }
                if (script.service() == Service.H2_HELD) {
                    // Its answer shows that the requests have been read.
                    ping();
                }
            }

            @Override
            void onReply(int number) {
                if (number >= 0 && --missing > 0) {
                    return;
                }
                answers += depth;
                if (!answered && --unanswered == 0) {
                    allAnswered.complete(true);
                }
                answered = true;
                if (repeats) {
                    onReady();
                }
            }
        });
        awaitReplies(allAnswered);
    }
}
