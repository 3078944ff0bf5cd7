package io.gyre.soak;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.soak.Sequence.Direction;
import io.gyre.soak.Sequence.WrongMessageException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The client's end of one connection. It belongs to the clients' loop.
 *
 * <p>It works in rounds: some requests, and then nothing until all are answered. So later traffic never shakes loose an
 * answer that is stuck, and the connection is still there to be found when the soak drains.
 */
final class Asker implements ChannelHandler<Bytes, Bytes> {
    /** More than the kernel's buffers and the high mark take, so that a slow reader holds the server back. */
    private static final int SLOW_ROUND_BYTES = 512 * 1024;

    private static final int ANSWERS_PER_SIP = 64;
    private static final Duration SIP_PAUSE = Duration.ofMillis(200);

    private enum Phase {
        CONNECTING,
        IDLE,
        ASKING,
        ENDING,
        CLOSED
    }

    private final long id;
    private final Sequence requests;
    private final Sequence answers;
    private final Tally tally;
    private final Load load;
    private @Nullable Channel<Bytes> channel;
    private Phase phase = Phase.CONNECTING;
    private boolean slow;
    private long roundBytes;

    /** Connecting is part of the first round, and the connection counts from here so that a drain waits for it. */
    Asker(long id, Tally tally, Load load) {
        this.id = id;
        this.tally = tally;
        this.load = load;
        requests = new Sequence(id, Direction.REQUEST);
        answers = new Sequence(id, Direction.ANSWER);
        tally.add(Figure.MADE, 1);
        load.begin();
    }

    boolean isIdle() {
        return phase == Phase.IDLE;
    }

    boolean isClosed() {
        return phase == Phase.CLOSED;
    }

    /** Begins a round, on an idle connection. */
    void ask(boolean slowly) {
        begin(Phase.ASKING, slowly);
        writeRequests(false);
    }

    /** Begins the last round, on an idle connection. */
    void end(boolean slowly) {
        Ending ending = Ending.of(id);
        begin(Phase.ENDING, slowly && ending != Ending.CLIENT_CLOSES);
        if (ending == Ending.CLIENT_CLOSES) {
            writeRequest(true);
            channel().close();
        } else {
            writeRequests(true);
            if (ending == Ending.CLIENT_HALF_CLOSES) {
                channel().shutdownOutput();
            }
        }
    }

    void onConnectFailed(Throwable cause) {
        tally.error("connection " + id + " could not be made: " + cause);
        finish();
    }

    @Override
    public void onOpen(Channel<Bytes> opened) {
        channel = opened;
        phase = Phase.ASKING;
        writeRequests(false);
    }

    @Override
    public void onRead(Channel<Bytes> channel, Bytes answer) throws WrongMessageException {
        answers.check(answer);
        tally.add(Figure.CHECKED_BYTES, answer.size());
        if (phase == Phase.ENDING && Ending.of(id) == Ending.CLIENT_RESETS) {
            channel.abort();
        } else if (phase == Phase.ASKING && answers.count() == requests.count()) {
            finishRound(Phase.IDLE);
        } else if (slow && answers.count() % ANSWERS_PER_SIP == 0) {
            pause();
        }
    }

    @Override
    public void onError(Channel<Bytes> channel, Exception cause) {
        tally.error("connection " + id + ": " + cause);
        channel.abort();
    }

    @Override
    public void onClose(Channel<Bytes> channel, CloseReason reason) {
        Ending ending = Ending.of(id);
        boolean answered = switch (ending) {
            case CLIENT_HALF_CLOSES, SERVER_CLOSES -> answers.count() == requests.count();
            case CLIENT_CLOSES -> answers.count() == requests.count() - 1;
            case CLIENT_RESETS, SERVER_RESETS -> true;
        };
        if (phase == Phase.ENDING && answered && ending.allows(ending.atClient, reason)) {
            tally.add(ending.figure, 1);
        } else {
            tally.error("connection %d (%s) closed while %s, with %d answers to %d requests: %s"
                    .formatted(id, ending, phase, answers.count(), requests.count(), reason));
        }
        finish();
    }

    private void finish() {
        tally.add(Figure.ENDED, 1);
        finishRound(Phase.CLOSED);
    }

    private void begin(Phase round, boolean slowly) {
        load.begin();
        phase = round;
        slow = slowly;
        if (slow) {
            tally.add(Figure.SLOW_READS, 1);
            pause();
        }
    }

    private void finishRound(Phase next) {
        if (phase != Phase.IDLE && phase != Phase.CLOSED) {
            load.finish(roundBytes);
        }
        roundBytes = 0;
        phase = next;
    }

    private void writeRequests(boolean ends) {
        long answerBytes = 0;
        while (slow
                ? answerBytes < SLOW_ROUND_BYTES
                : ThreadLocalRandom.current().nextInt(3) > 0) {
            answerBytes += writeRequest(false);
        }
        writeRequest(ends);
    }

    /** Returns the size of the answer that is due. */
    private int writeRequest(boolean last) {
        int answerBytes = answers.sizeOf(requests.count());
        Bytes request = requests.next(last);
        channel().write(request);
        roundBytes += request.size() + answerBytes;
        load.add(request.size() + answerBytes);
        return answerBytes;
    }

    private void pause() {
        channel().pauseReading();
        channel().connection().loop().schedule(channel()::resumeReading, SIP_PAUSE);
    }

    private Channel<Bytes> channel() {
        return Objects.requireNonNull(channel);
    }
}
