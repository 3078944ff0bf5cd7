package io.gyre.contract.pipeline;

import io.gyre.channel.Channel;
import io.gyre.contract.support.PassingStage;

/** Makes several messages from one, and knows nothing of pauses. */
final class WordsStage extends PassingStage<String, String> {
    @Override
    public void onRead(Channel<String> channel, String line) throws Exception {
        for (String word : line.split(" ", -1)) {
            next().onRead(this, word);
        }
    }
}
