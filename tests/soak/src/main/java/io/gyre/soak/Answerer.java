package io.gyre.soak;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.soak.Sequence.Direction;
import io.gyre.soak.Sequence.WrongMessageException;
import org.jspecify.annotations.Nullable;

/**
 * The server's end of one connection: it checks each request and answers it. It has no locks although it may move from
 * a boss to a worker to virtual threads, because Gyre promises to order its callbacks.
 */
final class Answerer implements ChannelHandler<Bytes, Bytes> {
    private record Script(long id, Ending ending, Sequence requests, Sequence answers) {
        Script(long id) {
            this(id, Ending.of(id), new Sequence(id, Direction.REQUEST), new Sequence(id, Direction.ANSWER));
        }
    }

    private final Tally tally;

    /** The first request names the connection. If that one is foreign, the client finds the answer foreign. */
    private @Nullable Script script;

    Answerer(Tally tally) {
        this.tally = tally;
        tally.add(Figure.MADE, 1);
    }

    @Override
    public void onRead(Channel<Bytes> channel, Bytes request) throws WrongMessageException {
        if (script == null) {
            script = new Script(Sequence.connectionOf(request));
        }
        script.requests.check(request);
        tally.add(Figure.CHECKED_BYTES, request.size());
        boolean last = script.requests.hasEnded();
        if (last && script.ending == Ending.CLIENT_CLOSES) {
            return;
        }
        if (channel.write(script.answers.next(last)) && !channel.isWritable()) {
            tally.add(Figure.FULL_OUTPUTS, 1);
        }
        if (last && script.ending == Ending.SERVER_CLOSES) {
            channel.close();
        } else if (last && script.ending == Ending.SERVER_RESETS) {
            channel.abort();
        }
    }

    @Override
    public void onError(Channel<Bytes> channel, Exception cause) {
        tally.error(channel.connection() + ": " + cause);
        channel.abort();
    }

    @Override
    public void onClose(Channel<Bytes> channel, CloseReason reason) {
        if (script == null) {
            tally.error(channel.connection() + " closed before its first request: " + reason);
        } else if (!script.ending.allows(script.ending.atServer, reason)
                || !(script.requests.hasEnded() || script.ending == Ending.CLIENT_RESETS)) {
            tally.error("connection %d (%s) closed after %d requests, %s the last: %s"
                    .formatted(
                            script.id,
                            script.ending,
                            script.requests.count(),
                            script.requests.hasEnded() ? "with" : "without",
                            reason));
        }
        tally.add(Figure.ENDED, 1);
    }
}
