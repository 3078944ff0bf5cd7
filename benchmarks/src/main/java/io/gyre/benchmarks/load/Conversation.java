package io.gyre.benchmarks.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One connection of a load. It finds the replies by their length, and checks how each begins and ends. */
abstract class Conversation implements ChannelHandler<Buffer, Payload> {
    private static final int START_BYTES = Long.BYTES + Integer.BYTES;
    private static final int MAX_HEAD_BYTES = 1024;
    private static final Pattern LENGTH = Pattern.compile("(?i)content-length: (\\d+)");
    private static final Bytes OK = Bytes.of("HTTP/1.1 200");

    private final Load load;
    private final Script script;
    private final long start;
    private final int startEnd;
    private final long end;
    private boolean greeted;

    /** Over HTTP, 0 until the first head has shown how long they are. */
    private int replyBytes;

    private int leftBytes;

    Conversation(Load load, Script script) {
        this.load = load;
        this.script = script;
        ByteBuffer first = (script.isHttp() ? OK : script.reply()).asByteBuffer();
        start = first.getLong();
        startEnd = first.getInt();
        end = script.reply().asByteBuffer().getLong(script.reply().size() - Long.BYTES);
        greeted = script.greeting().isEmpty();
        replyBytes = script.isHttp() ? 0 : script.reply().size();
    }

    /** The server will take requests. */
    abstract void onReady(Channel<Payload> channel);

    abstract void onReply(Channel<Payload> channel);

    @Override
    public final void onOpen(Channel<Payload> channel) {
        if (!load.enter(channel)) {
            return;
        }
        if (greeted) {
            onReady(channel);
        } else {
            channel.write(script.greeting());
        }
    }

    @Override
    public final void onRead(Channel<Payload> channel, Buffer in) throws BadInputException {
        if (!greeted || replyBytes == 0) {
            int head = in.getString(0, Math.min(in.size(), MAX_HEAD_BYTES), ISO_8859_1)
                    .indexOf("\r\n\r\n");
            if (head < 0) {
                return;
            } else if (greeted) {
                Matcher length = LENGTH.matcher(in.getString(0, head, ISO_8859_1));
                check(length.find());
                replyBytes = head + 4 + Integer.parseInt(length.group(1));
            } else {
                check(in.readString(head + 4, ISO_8859_1).startsWith("HTTP/1.1 101"));
                greeted = true;
                onReady(channel);
            }
        }
        while (readReply(in)) {
            onReply(channel);
        }
    }

    @Override
    public final void onClose(Channel<Payload> channel, CloseReason reason) {
        load.leave(channel, reason);
    }

    private boolean readReply(Buffer in) throws BadInputException {
        if (leftBytes == 0) {
            if (in.size() < START_BYTES) {
                return false;
            }
            check(in.getLong(0) == start && in.getInt(Long.BYTES) == startEnd);
            leftBytes = replyBytes;
        }
        int skipped = Math.min(leftBytes - Long.BYTES, in.size());
        leftBytes -= skipped;
        if (in.skip(skipped).size() < leftBytes) {
            return false;
        }
        check(in.readLong() == end);
        leftBytes = 0;
        return true;
    }

    private void check(boolean right) throws BadInputException {
        if (!right) {
            throw new BadInputException("a reply from " + script.service() + " is wrong");
        }
    }
}
