package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.Client;
import io.gyre.channel.CloseReason;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/**
 * A full chat room in a small heap. Raise {@code -Dchat.messages} for a run in which the stalled members are closed.
 */
class CrowdedChatTest {
    private static final int MEMBERS = 5000;
    private static final int STALLED = 50;
    private static final int MESSAGES = Integer.getInteger("chat.messages", 20);
    private static final int MESSAGES_PER_BURST = 20;
    private static final String PADDING = " " + "x".repeat(2000);
    private static final int PATIENCE_SECONDS = 60;

    private final Semaphore welcomed = new Semaphore(0);
    private final Semaphore heard = new Semaphore(0);
    private final Queue<String> complaints = new ConcurrentLinkedQueue<>();

    private final class Member implements ChannelHandler<String, String> {
        private final boolean stalls;
        private int expected;

        Member(boolean stalls) {
            this.stalls = stalls;
        }

        @Override
        public void onRead(Channel<String> channel, String line) {
            if (line.startsWith("* welcome")) {
                if (stalls) {
                    channel.pauseReading();
                }
                welcomed.release();
            } else if (!line.startsWith("*")) {
                if (!line.equals("speaker: " + expected + PADDING)) {
                    complaints.add(channel + " missed message " + expected);
                }
                if (++expected % MESSAGES_PER_BURST == 0) {
                    heard.release();
                }
            }
        }

        @Override
        public void onClose(Channel<String> channel, CloseReason reason) {
            if (!stalls) {
                complaints.add(channel + " closed: " + reason);
            }
        }
    }

    @Test
    void membersWhoStopReadingCostTheOthersNoMessage() throws Exception {
        try (var chat = new ExampleProcess("chat --port 0 --boss 1 --loops 2", "-Xmx96m");
                var group = new EventLoopGroup(1)) {
            var address = new InetSocketAddress(ExampleProcess.LOOPBACK, chat.port());
            Client<String> reading = client(new Bootstrap(group), false);
            Client<String> stalling = client(new Bootstrap(group).receiveBufferBytes(4096), true);
            Channel<String> speaker = reading.connect(address).join();
            speaker.write("speaker");
            for (int i = 1; i < MEMBERS; i++) {
                String name = "member" + i;
                var _ = (i <= STALLED ? stalling : reading).connect(address).thenAccept(channel -> channel.write(name));
                if ((i + 1) % 500 == 0) {
                    expect(welcomed, 500, chat);
                }
            }
            for (int i = 0; i < MESSAGES; i++) {
                speaker.write(i + PADDING);
                if ((i + 1) % MESSAGES_PER_BURST == 0) {
                    expect(heard, MEMBERS - STALLED, chat);
                }
            }
            reading.connect(address).join().write("latecomer");
            expect(welcomed, 1, chat);
            assertThat(chat.output()).doesNotContain("Exception", "Error");
            group.shutdown(Duration.ZERO).join();
        }
    }

    private Client<String> client(Bootstrap bootstrap, boolean stalls) {
        return bootstrap.pipeline(p -> p.add(Codecs.lines()).handle(new Member(stalls)));
    }

    private void expect(Semaphore progress, int members, ExampleProcess chat) throws Exception {
        boolean inTime = progress.tryAcquire(members, PATIENCE_SECONDS, TimeUnit.SECONDS);
        assertThat(complaints.peek())
                .as("a complaint, after the server printed: %s", chat.output())
                .isNull();
        assertThat(inTime)
                .as("all were served, after the server printed: %s", chat.output())
                .isTrue();
    }
}
