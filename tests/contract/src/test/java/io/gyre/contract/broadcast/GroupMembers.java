package io.gyre.contract.broadcast;

import static io.gyre.contract.support.Rig.bind;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Rig;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A line server on two loops, whose connections a test puts into groups. */
final class GroupMembers {
    final EventLoopGroup workers;
    private final Rig rig;
    private final Server server;
    private final BlockingQueue<Channel<String>> opened = new LinkedBlockingQueue<>();

    /** Both ends of a connection. */
    record Member(Channel<String> channel, Socket socket, BufferedReader reader) {
        String next() throws IOException {
            return reader.readLine();
        }

        /** Closes the channel, and returns the lines that had not been read. */
        List<String> rest() {
            channel.close();
            return reader.lines().toList();
        }

        EventLoop loop() {
            return channel.connection().loop();
        }
    }

    GroupMembers(Rig rig) throws Exception {
        this.rig = rig;
        workers = rig.group(b -> b.loops(2));
        server = bind(rig.server(rig.group(), workers)
                .pipeline(p -> p.add(Codecs.lines()).handle(new ChannelHandler<String, String>() {
                    @Override
                    public void onOpen(Channel<String> channel) {
                        opened.add(channel);
                    }

                    @Override
                    public void onRead(Channel<String> channel, String anyLine) {
                        channel.<String>upgrade(next -> next.add(Codecs.lines()).handle(this));
                    }
                })));
    }

    /** A new member, on the next loop. Any line that it sends upgrades its channel. */
    Member join(ChannelGroup<String> group) throws Exception {
        Socket socket = rig.connect(server);
        var member = new Member(
                nextOpened(),
                socket,
                new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8)));
        assertThat(group.add(member.channel)).isTrue();
        return member;
    }

    Channel<String> nextOpened() throws InterruptedException {
        return opened.poll(Rig.PATIENCE_SECONDS, TimeUnit.SECONDS);
    }
}
