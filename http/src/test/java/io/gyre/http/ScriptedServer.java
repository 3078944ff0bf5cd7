package io.gyre.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Server;
import io.gyre.testkit.Simulation;
import java.util.ArrayList;
import java.util.List;

/** A simulated server that says only what the test tells it to. */
public final class ScriptedServer {
    public final List<Talk> talks = new ArrayList<>();

    private final Simulation simulation;
    private final Server server;

    public ScriptedServer(Simulation simulation) {
        this.simulation = simulation;
        server = simulation.serve(p -> p.handle(new Talk()));
    }

    public String url(String path) {
        return "http://localhost:" + server.port() + path;
    }

    /** The latest connection, once all that can happen has. */
    public Talk last() {
        simulation.runUntilIdle();
        return talks.getLast();
    }

    /** One connection. */
    public final class Talk implements ChannelHandler<Buffer, Payload> {
        public Channel<Payload> channel;
        public boolean ended;

        private final StringBuilder unheard = new StringBuilder();

        @Override
        public void onOpen(Channel<Payload> opened) {
            channel = opened;
            talks.add(this);
        }

        @Override
        public void onRead(Channel<Payload> from, Buffer in) {
            unheard.append(in.readBytes(in.size()).text(ISO_8859_1));
        }

        @Override
        public void onClose(Channel<Payload> from, CloseReason reason) {
            ended = true;
        }

        /** What has come since the last call. */
        public String heard() {
            simulation.runUntilIdle();
            String text = unheard.toString();
            unheard.setLength(0);
            return text;
        }

        public Talk say(String text) {
            return say(Bytes.of(text));
        }

        public Talk say(Bytes bytes) {
            channel.write(bytes);
            simulation.runUntilIdle();
            return this;
        }

        public void hangUp() {
            channel.close();
            simulation.runUntilIdle();
        }
    }
}
