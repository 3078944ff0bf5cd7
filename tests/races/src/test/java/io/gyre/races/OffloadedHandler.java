package io.gyre.races;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Offload;
import java.util.Queue;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentLinkedQueue;

/** An offloaded handler that notes its callbacks, with a connection, and an executor whose one thread is an actor. */
final class OffloadedHandler implements ChannelHandler<Bytes, Bytes> {
    final RacingConnection connection;
    boolean echoes;

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final StringJoiner heard = new StringJoiner(" ");
    private volatile boolean reading;
    private volatile boolean overlapped;

    OffloadedHandler(int maxMessages) {
        connection =
                new RacingConnection(p -> p.offload(Offload.on(this::execute).maxMessages(maxMessages), this));
    }

    /** Before the race: runs the task that delivers {@code onOpen}. */
    void open() {
        tasks.remove().run();
        connection.racing.runAlone();
    }

    /** Runs tasks until there are none and the loop sleeps, so that neither could give the other any more to do. */
    void work() {
        while (true) {
            Spin.until(() -> !tasks.isEmpty() || connection.racing.isAsleep());
            Runnable task = tasks.poll();
            if (task == null) {
                return;
            }
            task.run();
        }
    }

    String heard() {
        return heard + (overlapped ? ", with two tasks at once" : "");
    }

    /** One thread cannot run two tasks at once, so this looks for a task that a second thread could have begun. */
    private void execute(Runnable task) {
        if (reading || !tasks.isEmpty()) {
            overlapped = true;
        }
        tasks.add(task);
    }

    @Override
    public void onOpen(Channel<Bytes> channel) {
        heard.add("open");
    }

    @Override
    public void onRead(Channel<Bytes> channel, Bytes message) {
        reading = true;
        heard.add(message.text());
        if (echoes) {
            channel.write(message);
        }
        reading = false;
    }

    @Override
    public void onEof(Channel<Bytes> channel) {
        heard.add("eof");
        channel.close();
    }

    @Override
    public void onClose(Channel<Bytes> channel, CloseReason reason) {
        heard.add("close");
    }
}
