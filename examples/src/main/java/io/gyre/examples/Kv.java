package io.gyre.examples;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;

@Command(
        name = "kv",
        description = "An in-memory server for redis-cli: PING, GET, SET, DEL, INCR, PUBLISH and SUBSCRIBE.")
final class Kv extends ServerExample {
    private static final int MAX_NAME_BYTES = 64;
    private static final int MAX_SUBSCRIPTIONS = 1024;
    private static final Pattern INTEGER = Pattern.compile("0|-?[1-9]\\d{0,18}");

    private final Map<Bytes, Bytes> values = new ConcurrentHashMap<>();
    private final Map<Bytes, ChannelGroup<Reply>> topics = new ConcurrentHashMap<>();

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        bootstrap.pipeline(p -> p.add(new RespCodec()).handle(new Session()));
    }

    private final class Session implements ChannelHandler<List<Bytes>, Reply> {
        private final Set<Bytes> subscriptions = new HashSet<>();

        @Override
        public void onRead(Channel<Reply> channel, List<Bytes> command) {
            Bytes first = command.getFirst();
            String name = first.slice(0, Math.min(first.size(), MAX_NAME_BYTES))
                    .text()
                    .toUpperCase(Locale.ROOT);
            List<Bytes> arguments = command.subList(1, command.size());
            if (name.equals("SUBSCRIBE") && !arguments.isEmpty()) {
                arguments.forEach(topic -> subscribe(channel, topic.compact()));
            } else if (subscriptions.isEmpty()) {
                channel.write(answer(channel, name, arguments));
            } else if (name.equals("PING")) {
                Bytes text = arguments.isEmpty() ? Bytes.EMPTY : arguments.getFirst();
                channel.write(new Reply.Several(List.of(new Reply.Value(Bytes.of("pong")), new Reply.Value(text))));
            } else {
                channel.write(new Reply.Failure("ERR only SUBSCRIBE and PING are allowed after SUBSCRIBE"));
            }
        }

        @Override
        public void onError(Channel<Reply> channel, Exception cause) throws Exception {
            if (!(cause instanceof BadInputException)) {
                throw cause;
            }
            channel.write(new Reply.Failure("ERR Protocol error: " + cause.getMessage()));
        }

        @Override
        public void onClose(Channel<Reply> channel, CloseReason reason) {
            subscriptions.forEach(
                    topic -> topics.computeIfPresent(topic, (_, group) -> group.size() == 0 ? null : group));
        }

        private void subscribe(Channel<Reply> channel, Bytes topic) {
            if (subscriptions.size() == MAX_SUBSCRIPTIONS && !subscriptions.contains(topic)) {
                channel.write(new Reply.Failure("ERR a client can have only " + MAX_SUBSCRIPTIONS + " subscriptions"));
                return;
            }
            subscriptions.add(topic);
            channel.write(Reply.of("subscribe", topic, new Reply.Count(subscriptions.size())));
            topics.compute(topic, (_, present) -> {
                ChannelGroup<Reply> group = present != null ? present : ChannelGroup.of(RespCodec::new);
                group.add(channel);
                return group;
            });
        }
    }

    private Reply answer(Channel<Reply> channel, String name, List<Bytes> arguments) {
        int count = arguments.size();
        Reply reply = switch (name) {
            case "PING" ->
                count == 0 ? new Reply.Status("PONG") : count == 1 ? new Reply.Value(arguments.getFirst()) : null;
            case "GET" -> count == 1 ? get(arguments.getFirst()) : null;
            case "SET" -> count == 2 ? set(arguments.getFirst(), arguments.getLast()) : null;
            case "DEL" -> count > 0 ? delete(arguments) : null;
            case "INCR" -> count == 1 ? increment(arguments.getFirst()) : null;
            case "PUBLISH" -> count == 2 ? publish(channel, arguments.getFirst(), arguments.getLast()) : null;
            case "SUBSCRIBE" -> null;
            default -> new Reply.Failure("ERR unknown command '" + name + "'");
        };
        return reply != null ? reply : new Reply.Failure("ERR wrong number of arguments for '" + name + "' command");
    }

    private Reply get(Bytes key) {
        Bytes value = values.get(key);
        return value == null ? Reply.NOTHING : new Reply.Value(value);
    }

    private Reply set(Bytes key, Bytes value) {
        values.put(key.compact(), value.compact());
        return Reply.OK;
    }

    private Reply delete(List<Bytes> keys) {
        return new Reply.Count(
                keys.stream().filter(key -> values.remove(key) != null).count());
    }

    private Reply increment(Bytes key) {
        try {
            Bytes next = values.merge(
                    key.compact(),
                    Bytes.of("1"),
                    (old, _) -> Bytes.of(Long.toString(Math.incrementExact(integer(old)))));
            return new Reply.Count(integer(next));
        } catch (NumberFormatException | ArithmeticException e) {
            return new Reply.Failure("ERR value is not an integer or out of range");
        }
    }

    private static long integer(Bytes value) {
        String text = value.text();
        return Long.parseLong(INTEGER.matcher(text).matches() ? text : "");
    }

    private Reply publish(Channel<Reply> publisher, Bytes topic, Bytes message) {
        ChannelGroup<Reply> group = topics.get(topic);
        if (group == null) {
            return new Reply.Count(0);
        }
        group.broadcast(Reply.of("message", topic, new Reply.Value(message)));
        if (!group.isWritable()) {
            publisher.pauseReading();
            group.drained().thenRun(publisher::resumeReading);
        }
        return new Reply.Count(group.size());
    }
}
