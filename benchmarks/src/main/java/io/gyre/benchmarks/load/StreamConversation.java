package io.gyre.benchmarks.load;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One HTTP/2 connection of a load. It checks each response's status, and the length of the bodies. */
abstract class StreamConversation implements ChannelHandler<Buffer, Payload> {
    private static final Bytes PREFACE = Bytes.of("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
    private static final int HEADER_BYTES = 9;
    private static final int DATA = 0;
    private static final int HEADERS = 1;
    private static final int RESET = 3;
    private static final int SETTINGS = 4;
    private static final int PING = 6;
    private static final int GOAWAY = 7;
    private static final int WINDOW_UPDATE = 8;
    private static final int END_STREAM = 1;
    private static final int ACK = 1;
    private static final int END_HEADERS = 4;
    private static final int INITIAL_WINDOW_SIZE = 4;
    private static final int WINDOW_BYTES = 1 << 30;
    private static final int FIRST_DYNAMIC_INDEX = 62;
    private static final byte STATUS_200 = (byte) 0x88;

    private final Load load;
    private final Script script;
    private final Bytes firstHead;
    private final Bytes laterHead;
    private final Bytes body;
    private final Buffer out = new Buffer();
    private @Nullable Channel<Payload> channel;
    private int nextStream = 1;
    private long bodyBytes;
    private long replies;
    private boolean ready;

    StreamConversation(Load load, Script script) {
        this.load = load;
        this.script = script;
        String[] parts = script.request().text().split("\r\n\r\n", 2);
        firstHead = encode(parts[0], true);
        laterHead = encode(parts[0], false);
        body = Bytes.of(parts[1]);
    }

    /** The server will take requests. */
    abstract void onReady();

    /** The request with this number, from 0, has been answered; or with -1, a ping. */
    abstract void onReply(int number);

    /** Adds a request, for {@link #flush} to send. */
    final void ask() {
        Bytes head = nextStream == 1 ? firstHead : laterHead;
        header(head.size(), HEADERS, END_HEADERS | (body.isEmpty() ? END_STREAM : 0), nextStream, out)
                .write(head);
        if (!body.isEmpty()) {
            header(body.size(), DATA, END_STREAM, nextStream, out).write(body);
        }
        nextStream += 2;
    }

    final void ping() {
        header(Long.BYTES, PING, 0, 0, out).writeLong(0);
    }

    final void flush() {
        if (!out.isEmpty()) {
            Objects.requireNonNull(channel).write(out);
        }
    }

    @Override
    public final void onOpen(Channel<Payload> opened) {
        channel = opened;
        if (load.enter(opened)) {
            header(Short.BYTES + Integer.BYTES, SETTINGS, 0, 0, out.write(PREFACE))
                    .writeShort(INITIAL_WINDOW_SIZE)
                    .writeInt(WINDOW_BYTES);
            // That is more than any round sends on one connection.
            header(Integer.BYTES, WINDOW_UPDATE, 0, 0, out).writeInt(WINDOW_BYTES);
            flush();
        }
    }

    @Override
    public final void onRead(Channel<Payload> from, Buffer in) throws BadInputException {
        while (in.size() >= HEADER_BYTES && in.size() >= HEADER_BYTES + (in.getInt(0) >>> Byte.SIZE)) {
            int length = in.getInt(0) >>> Byte.SIZE;
            int type = in.getByte(3);
            int stream = in.getInt(5);
            boolean ends = (in.getByte(4) & END_STREAM) != 0;
            check(type != RESET
                    && type != GOAWAY
                    && (type != HEADERS || ends || in.getByte(HEADER_BYTES) == STATUS_200));
            in.skip(HEADER_BYTES + length);
            bodyBytes += type == DATA ? length : 0;
            if (type <= HEADERS && ends) {
                long expected = ++replies * script.reply().size();
                check(replies == nextStream / 2 ? bodyBytes == expected : bodyBytes >= expected);
                onReply(stream / 2);
            } else if (type == PING) {
                onReply(-1);
            } else if (type == SETTINGS && !ends) {
                header(0, SETTINGS, ACK, 0, out);
                if (!ready) {
                    ready = true;
                    onReady();
                }
            }
        }
        flush();
    }

    @Override
    public final void onClose(Channel<Payload> from, CloseReason reason) {
        load.leave(from, reason);
    }

    private void check(boolean right) throws BadInputException {
        if (!right) {
            throw new BadInputException("a reply from " + script.service() + " is wrong");
        }
    }

    /** Turns HTTP/1.1's head into a block. The first puts all fields but the path in the table, and later ones refer to them. */
    private Bytes encode(String head, boolean first) {
        List<String> lines = head.lines().toList();
        String[] start = lines.getFirst().split(" ", -1);
        List<String> fields = lines.stream()
                .skip(1)
                .filter(line -> !line.startsWith("Connection"))
                .toList();
        var out =
                new Buffer().writeByte(start[0].equals("GET") ? 0x82 : 0x83).writeByte(script.isSecure() ? 0x87 : 0x86);
        writeShortString(start[1], out.writeByte(0x04));
        for (int i = 0; i < fields.size(); i++) {
            String[] field = fields.get(i).split(": ", 2);
            if (first) {
                writeShortString(
                        field[0].equals("Host") ? ":authority" : field[0].toLowerCase(Locale.ROOT),
                        out.writeByte(0x40));
                writeShortString(field[1], out);
            } else {
                out.writeByte(0x80 | (FIRST_DYNAMIC_INDEX + fields.size() - 1 - i));
            }
        }
        return out.readBytes(out.size());
    }

    private static void writeShortString(String text, Buffer out) {
        out.writeByte(Objects.checkIndex(text.length(), 127)).writeString(text);
    }

    private static Buffer header(int length, int type, int flags, int stream, Buffer out) {
        return out.writeInt(length << Byte.SIZE | type).writeByte(flags).writeInt(stream);
    }
}
