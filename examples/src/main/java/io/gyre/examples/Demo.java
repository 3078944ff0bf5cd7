package io.gyre.examples;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoop;
import io.gyre.stats.LoopStats;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SingleWriterRecorder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "demo", description = "Drives a boss/worker server with Gyre's own client, and checks the answers.")
final class Demo implements Callable<Integer> {
    private static final int IN_FLIGHT = 16;

    @Option(names = "--seconds", description = "How long to run.")
    int seconds = 5;

    @Option(names = "--connections", description = "How many clients to connect.")
    int connections = 64;

    @Option(names = "--loops", description = "How many worker loops to run.")
    int loops = 2;

    @Mixin
    TransportOption transport = new TransportOption();

    /** Round-trip times, by the worker that answered. Only the clients' one loop records them. */
    private final Map<EventLoop, SingleWriterRecorder> latencies = new LinkedHashMap<>();

    private final Map<Integer, EventLoop> workerByClientPort = new ConcurrentHashMap<>();
    private final AtomicLong faults = new AtomicLong();
    private volatile boolean stopping;

    @Override
    public Integer call() throws InterruptedException {
        try (var boss = transport.group("boss", 1);
                var workers = transport.group("worker", loops);
                var clients = transport.group("client", 1)) {
            workers.loops().forEach(loop -> latencies.put(loop, new SingleWriterRecorder(2)));
            var server = new ServerBootstrap(boss, workers)
                    .pipeline(p -> {
                        workerByClientPort.put(
                                p.connection().remoteInetAddress().getPort(),
                                p.connection().loop());
                        return p.add(Codecs.lengthPrefixed()).handle((channel, frame) -> channel.write(frame));
                    })
                    .bind("127.0.0.1", 0)
                    .join();
            var client = new Bootstrap(clients)
                    .pipeline(p -> p.add(Codecs.lengthPrefixed()).handle(new Caller()));
            List<Channel<Bytes>> channels = new ArrayList<>();
            for (int i = 0; i < connections; i++) {
                channels.add(client.connect(server.localAddress()).join());
            }
            System.out.printf(
                    "One boss and %d workers on %s; %d clients, each with %d messages in flight.%n",
                    loops, workers.transport(), connections, IN_FLIGHT);
            long answers = watch();
            stopping = true;
            channels.forEach(channel -> channel.connection().closed().join());
            server.close();
            System.out.println();
            workers.loops().forEach(DemoTable::printTotals);
            System.out.printf("%,d answers checked, %d wrong or missing.%n", answers, faults.get());
            return answers > 0 && faults.get() == 0 ? 0 : 1;
        }
    }

    /** Prints each worker's figures once a second, and returns the number of answers. */
    private long watch() throws InterruptedException {
        DemoTable.printHead();
        Map<EventLoop, LoopStats> last = new HashMap<>();
        latencies.forEach((loop, recorder) -> {
            recorder.reset();
            last.put(loop, LoopStats.of(loop));
        });
        long answers = 0;
        for (int second = 1; second <= seconds; second++) {
            Thread.sleep(1000);
            for (var worker : latencies.entrySet()) {
                Histogram nanos = worker.getValue().getIntervalHistogram();
                answers += nanos.getTotalCount();
                LoopStats now = LoopStats.of(worker.getKey());
                LoopStats before = Objects.requireNonNull(last.put(worker.getKey(), now));
                DemoTable.printRow(second, worker.getKey(), nanos, now.since(before));
            }
        }
        return answers;
    }

    /** Sends a new message for each answer. A message names its connection and its number, so no two are alike. */
    private final class Caller implements ChannelHandler<Bytes, Bytes> {
        private final long[] sentAtNanos = new long[IN_FLIGHT];
        private final Buffer scratch = new Buffer();
        private long sent;
        private long answered;
        private int port;

        @Override
        public void onOpen(Channel<Bytes> channel) {
            port = channel.connection().localInetAddress().getPort();
            for (int i = 0; i < IN_FLIGHT; i++) {
                ask(channel);
            }
        }

        @Override
        public void onRead(Channel<Bytes> channel, Bytes answer) {
            Objects.requireNonNull(latencies.get(workerByClientPort.get(port)))
                    .recordValue(System.nanoTime() - sentAtNanos[(int) (answered % IN_FLIGHT)]);
            if (!answer.equals(message(answered++))) {
                faults.incrementAndGet();
            }
            if (!stopping) {
                ask(channel);
            } else if (answered == sent) {
                channel.close();
            }
        }

        @Override
        public void onClose(Channel<Bytes> channel, CloseReason reason) {
            faults.addAndGet(sent - answered);
        }

        private void ask(Channel<Bytes> channel) {
            sentAtNanos[(int) (sent % IN_FLIGHT)] = System.nanoTime();
            channel.write(message(sent++));
        }

        private Bytes message(long number) {
            return scratch.writeLong(port).writeLong(number).readBytes(2 * Long.BYTES);
        }
    }
}
