package io.gyre.examples;

import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Idle;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "chat",
        description = "A chat room for nc: send a name, then lines. With --boss 1, logins stay off the workers.")
final class Chat extends ServerExample {
    private static final Attribute<String> NAME = Attribute.named("name");
    private static final Pattern VALID_NAME = Pattern.compile("[\\p{L}\\p{N}_-]{1,20}");

    /** They would let one member move the others' cursors, and so forge lines. */
    private static final Pattern CONTROLS = Pattern.compile("\\p{Cc}");

    private static final int MAX_LINE_BYTES = 4096;

    @Option(names = "--heartbeat-seconds", description = "How long the room may be quiet before the server says so.")
    int heartbeatSeconds = 60;

    private final ChannelGroup<String> room = ChannelGroup.of(Codecs::lines);
    private final Set<String> names = ConcurrentHashMap.newKeySet();

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        Duration heartbeat = Duration.ofSeconds(heartbeatSeconds);
        bootstrap
                .admission(p -> p.add(Codecs.lines(MAX_LINE_BYTES)).handle(new Login()))
                .admissionTimeout(Duration.ofSeconds(30))
                .pipeline(p -> p.add(Codecs.lines(MAX_LINE_BYTES))
                        .add(Idle.heartbeat("* still here", heartbeat))
                        .handle(new Member()));
    }

    /** Runs on the loop that accepted the connection. */
    private final class Login implements ChannelHandler<String, String> {
        @Override
        public void onOpen(Channel<String> channel) {
            channel.write("* your name?");
        }

        @Override
        public void onRead(Channel<String> channel, String line) {
            String name = line.strip();
            if (!VALID_NAME.matcher(name).matches()) {
                channel.write("* a name is 1 to 20 letters, digits, _ or -");
                channel.close();
            } else if (!names.add(name)) {
                channel.write("* that name is taken");
                channel.close();
            } else {
                channel.connection().set(NAME, name);
                channel.connection().closed().thenRun(() -> names.remove(name));
                channel.admit();
            }
        }
    }

    /** Runs on a worker. */
    private final class Member implements ChannelHandler<String, String> {
        @Override
        public void onOpen(Channel<String> channel) {
            room.add(channel);
            channel.write("* welcome, " + channel.connection().get(NAME) + "; " + room.size() + " here");
        }

        @Override
        public void onRead(Channel<String> channel, String line) {
            room.broadcast(channel.connection().get(NAME) + ": "
                    + CONTROLS.matcher(line).replaceAll(" "));
            if (!room.isWritable()) {
                channel.pauseReading();
                room.drained().thenRun(channel::resumeReading);
            }
        }

        @Override
        public void onDrain(Channel<String> channel) {
            channel.write("* the server is shutting down");
            channel.close();
        }
    }
}
