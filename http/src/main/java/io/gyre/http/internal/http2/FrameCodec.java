package io.gyre.http.internal.http2;

import static io.gyre.http.internal.message.Messages.hasPathTarget;
import static io.gyre.http.internal.message.Messages.isConnect;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Codec;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Target;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads and writes frames. After an error of the connection it drops the input. It belongs to the loop. */
public final class FrameCodec extends Codec<Frame, Frame> {
    /** The limit on connections covers a table of usual fields. */
    private static final int UNCHARGED_TABLE_BYTES = 6 * 1024;

    final FrameReader reader;
    final HpackEncoder hpack = new HpackEncoder();
    private boolean stopped;

    public FrameCodec(boolean isClient, int maxHeadBytes) {
        reader = new FrameReader(isClient, maxHeadBytes);
    }

    @Override
    protected @Nullable Frame decode(Buffer in) {
        try {
            return reader.read(stopped ? in.clear() : in);
        } catch (ProtocolError error) {
            stopped = true;
            return new Frame.Invalid(error, false);
        }
    }

    /** The streams know whether they were whole. */
    @Override
    protected @Nullable Frame decodeLast(Buffer in) {
        return null;
    }

    @Override
    protected long keptBytes() {
        return reader.blockBytes() + Math.max(0L, reader.tableBytes() - UNCHARGED_TABLE_BYTES);
    }

    @Override
    protected void encode(Frame frame, Buffer out) {
        if (frame instanceof Frame.Data data) {
            writeData(data, out);
        } else if (frame instanceof Frame.ResponseHead head) {
            writeHead(head, out);
        } else if (frame instanceof Frame.RequestHead head) {
            writeHead(head, out);
        } else if (frame instanceof Frame.Trailers(int stream, Headers headers)) {
            int start = beginBlock(stream, true, out);
            hpack.write(headers, out);
            endBlock(start, stream, out);
        } else {
            writeControl(frame, out);
        }
    }

    private void writeData(Frame.Data data, Buffer out) {
        Bytes rest = data.bytes();
        while (rest.size() > Frames.MAX_PAYLOAD_BYTES) {
            writeHeader(Frames.MAX_PAYLOAD_BYTES, Frames.DATA, 0, data.stream(), out);
            endWith(rest.slice(0, Frames.MAX_PAYLOAD_BYTES), out);
            rest = rest.slice(Frames.MAX_PAYLOAD_BYTES, rest.size());
        }
        writeHeader(rest.size(), Frames.DATA, data.endsStream() ? Frames.END_STREAM : 0, data.stream(), out);
        endWith(rest, out);
    }

    private void writeHead(Frame.ResponseHead head, Buffer out) {
        int start = beginBlock(head.stream(), head.endsStream(), out);
        if (head.status() == 200) {
            HpackEncoder.writeIndexed(StaticTable.STATUS_200, out);
        } else {
            hpack.writePseudo(StaticTable.STATUS_200, Integer.toString(head.status()), true, out);
        }
        hpack.write(head.date(), out);
        writeFields(head.headers(), head.length(), out);
        endBlock(start, head.stream(), out);
    }

    private void writeHead(Frame.RequestHead head, Buffer out) {
        Request request = head.request();
        String method = head.protocol() != null ? "CONNECT" : request.method();
        String target = request.target();
        String authority = isConnect(request) ? target : Objects.requireNonNull(request.header("host"));
        Target.Absolute url = hasPathTarget(request) ? null : Target.absolute(target);
        int start = beginBlock(head.stream(), head.endsStream(), out);
        switch (method) {
            case "GET" -> HpackEncoder.writeIndexed(StaticTable.METHOD_GET, out);
            case "POST" -> HpackEncoder.writeIndexed(StaticTable.METHOD_POST, out);
            default -> hpack.writePseudo(StaticTable.METHOD_GET, method, true, out);
        }
        hpack.writePseudo(StaticTable.AUTHORITY, authority, true, out);
        if (!isConnect(request)) {
            String path = url == null ? target : url.rest();
            HpackEncoder.writeIndexed(head.secure() ? StaticTable.SCHEME_HTTPS : StaticTable.SCHEME_HTTP, out);
            hpack.writePseudo(StaticTable.PATH, path, path.indexOf('?') < 0, out);
        }
        if (head.protocol() != null) {
            HpackEncoder.writeLiteral(":protocol", head.protocol(), out);
        }
        writeFields(request.headers(), head.length(), out);
        endBlock(start, head.stream(), out);
    }

    private void writeFields(Headers headers, long length, Buffer out) {
        hpack.write(headers, out);
        if (length != Body.UNKNOWN) {
            HpackEncoder.writeContentLength(length, out);
        }
    }

    /** Returns the index of the frame, whose length {@link #endBlock} fills in. */
    private int beginBlock(int stream, boolean endsStream, Buffer out) {
        int start = out.size();
        writeHeader(0, Frames.HEADERS, Frames.END_HEADERS | (endsStream ? Frames.END_STREAM : 0), stream, out);
        hpack.beginBlock(out);
        return start;
    }

    private static void endBlock(int start, int stream, Buffer out) {
        int length = out.size() - start - Frames.HEADER_BYTES;
        out.setInt(start, Math.min(length, Frames.MAX_PAYLOAD_BYTES) << Byte.SIZE | Frames.HEADERS);
        if (length <= Frames.MAX_PAYLOAD_BYTES) {
            return;
        }
        byte[] rest = new byte[length - Frames.MAX_PAYLOAD_BYTES];
        out.get(out.size() - rest.length, rest, 0, rest.length);
        out.truncate(out.size() - rest.length).setByte(start + 4, out.getByte(start + 4) & ~Frames.END_HEADERS);
        for (int at = 0; at < rest.length; at += Frames.MAX_PAYLOAD_BYTES) {
            int count = Math.min(rest.length - at, Frames.MAX_PAYLOAD_BYTES);
            int flags = at + count == rest.length ? Frames.END_HEADERS : 0;
            writeHeader(count, Frames.CONTINUATION, flags, stream, out).write(rest, at, count);
        }
    }

    private static void writeControl(Frame frame, Buffer out) {
        switch (frame) {
            case Frame.WindowUpdate(int stream, int bytes) ->
                writeHeader(Integer.BYTES, Frames.WINDOW_UPDATE, 0, stream, out).writeInt(bytes);
            case Frame.Reset(int stream, ErrorCode code) ->
                writeHeader(Integer.BYTES, Frames.RST_STREAM, 0, stream, out).writeInt(code.number());
            case Frame.Ping(long data, boolean ack) ->
                writeHeader(Long.BYTES, Frames.PING, ack ? Frames.ACK : 0, 0, out)
                        .writeLong(data);
            case Frame.Settings(List<Frame.Setting> settings, boolean ack) -> {
                writeHeader(
                        (Short.BYTES + Integer.BYTES) * settings.size(), Frames.SETTINGS, ack ? Frames.ACK : 0, 0, out);
                settings.forEach(setting -> out.writeShort(setting.id()).writeInt((int) setting.value()));
            }
            case Frame.GoAway(int lastStream, ErrorCode code, String debug) -> {
                byte[] text = debug.getBytes(ISO_8859_1);
                writeHeader(Long.BYTES + text.length, Frames.GOAWAY, 0, 0, out)
                        .writeInt(lastStream)
                        .writeInt(code.number())
                        .write(text);
            }
            case Frame.Preface _ -> out.write(Frames.PREFACE);
            default -> throw new IllegalArgumentException(frame + " is only read");
        }
    }

    private static Buffer writeHeader(int length, int type, int flags, int stream, Buffer out) {
        return out.writeInt(length << Byte.SIZE | type).writeByte(flags).writeInt(stream);
    }
}
