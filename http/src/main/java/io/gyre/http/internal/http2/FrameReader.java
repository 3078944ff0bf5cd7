package io.gyre.http.internal.http2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.stage.Detector;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes frames from the input, and checks all that needs no knowledge of the streams. */
public final class FrameReader {
    private static final Frame IGNORED = new Frame.Ignored();
    private static final int PRIORITY_BYTES = 5;
    private static final int SETTING_BYTES = 6;
    private static final int MAX_DEBUG_BYTES = 256;

    /** A block may come in so many frames, and one more for each KiB. */
    private static final int FREE_CONTINUATIONS = 16;

    /** A header block of which more is to come. */
    private static final class OpenBlock {
        final Buffer bytes = new Buffer();
        final int stream;
        final int flags;
        final boolean dependsOnItself;
        int continuations;

        OpenBlock(int stream, int flags, boolean dependsOnItself) {
            this.stream = stream;
            this.flags = flags;
            this.dependsOnItself = dependsOnItself;
        }
    }

    private final HpackDecoder hpack = new HpackDecoder(DynamicTable.DEFAULT_CAPACITY);
    private final boolean isClient;
    private final int maxHeadBytes;
    private boolean awaitsPreface;
    private boolean awaitsSettings = true;
    private @Nullable OpenBlock open;

    /** Whether the input ends inside a HEADERS frame. */
    private boolean insideHeaders;

    private int blocks;

    public FrameReader(boolean isClient, int maxHeadBytes) {
        this.isClient = isClient;
        this.maxHeadBytes = maxHeadBytes;
        awaitsPreface = !isClient;
    }

    /** A number for the preface or header block that is incomplete, which no later one has; or -1 if there is none. */
    int unfinishedHead() {
        return awaitsSettings ? 0 : open != null || insideHeaders ? 1 + (blocks & 0xffffff) : -1;
    }

    int blockBytes() {
        return open == null ? 0 : open.bytes.capacity();
    }

    int tableBytes() {
        return hpack.tableBytes();
    }

    /**
     * Returns null if more is needed, perhaps after consuming some.
     *
     * @throws ProtocolError of the connection
     */
    public @Nullable Frame read(Buffer in) {
        if ((awaitsPreface && !readPreface(in)) || in.size() < Frames.HEADER_BYTES) {
            return null;
        }
        int first = in.getInt(0);
        int length = first >>> Byte.SIZE;
        int type = first & 0xff;
        int flags = in.getByte(4);
        int stream = in.getInt(5) & Integer.MAX_VALUE;
        checkPlace(type, flags, stream);
        if (length > Frames.MAX_PAYLOAD_BYTES) {
            throw badSize("a frame of " + length + " bytes is longer than was allowed");
        }
        boolean whole = in.size() - Frames.HEADER_BYTES >= length;
        insideHeaders = !whole && type == Frames.HEADERS;
        if (!whole) {
            return null;
        }
        in.skip(Frames.HEADER_BYTES);
        return switch (type) {
            case Frames.DATA -> readData(in, length, flags, stream);
            case Frames.HEADERS -> readHeaders(in, length, flags, stream);
            case Frames.CONTINUATION -> readContinuation(in, length, flags);
            default -> readControl(in, length, type, flags, stream);
        };
    }

    private boolean readPreface(Buffer in) {
        Detector.Match match = Detector.Match.prefix(Frames.PREFACE, in);
        if (match == Detector.Match.NO) {
            throw ProtocolError.of("the connection does not begin with HTTP/2's preface");
        }
        awaitsPreface = match == Detector.Match.NOT_YET;
        in.skip(awaitsPreface ? 0 : Frames.PREFACE.size());
        return !awaitsPreface;
    }

    private void checkPlace(int type, int flags, int stream) {
        if (awaitsSettings && (type != Frames.SETTINGS || (flags & Frames.ACK) != 0)) {
            throw ProtocolError.of("the peer did not begin with SETTINGS, so it may not speak HTTP/2");
        }
        if (open == null ? type == Frames.CONTINUATION : type != Frames.CONTINUATION || stream != open.stream) {
            throw ProtocolError.of("the frames of a header block do not follow each other");
        }
        boolean ofConnection = type == Frames.SETTINGS || type == Frames.PING || type == Frames.GOAWAY;
        if (stream == 0 ? type <= Frames.RST_STREAM : ofConnection) {
            throw ProtocolError.of("a frame of type " + type + " cannot be on stream " + stream);
        }
    }

    private static Frame readData(Buffer in, int length, int flags, int stream) {
        int padding = readPadLength(in, length, flags, 0);
        int size = length - padding - ((flags & Frames.PADDED) == 0 ? 0 : 1);
        Bytes bytes = in.readBytes(size);
        in.skip(padding);
        return new Frame.Data(stream, bytes, length - size, (flags & Frames.END_STREAM) != 0);
    }

    private @Nullable Frame readHeaders(Buffer in, int length, int flags, int stream) {
        int priority = (flags & Frames.HAS_PRIORITY) == 0 ? 0 : PRIORITY_BYTES;
        int padding = readPadLength(in, length, flags, priority);
        boolean dependsOnItself = priority > 0 && readDependency(in) == stream;
        int size = length - padding - priority - ((flags & Frames.PADDED) == 0 ? 0 : 1);
        Frame frame = null;
        if ((flags & Frames.END_HEADERS) != 0) {
            frame = decode(in, size, stream, flags, dependsOnItself);
        } else {
            open = new OpenBlock(stream, flags, dependsOnItself);
            open.bytes.write(in, size);
        }
        in.skip(padding);
        return frame;
    }

    private @Nullable Frame readContinuation(Buffer in, int length, int flags) {
        OpenBlock block = Objects.requireNonNull(open);
        int size = block.bytes.size() + length;
        if (size > 2L * maxHeadBytes + Frames.MAX_PAYLOAD_BYTES) {
            throw ProtocolError.excess("a header block is far longer than maxHeadBytes (" + maxHeadBytes + ")");
        }
        if (++block.continuations > FREE_CONTINUATIONS + size / 1024) {
            throw ProtocolError.excess("a header block comes in too many small frames");
        }
        block.bytes.write(in, length);
        if ((flags & Frames.END_HEADERS) == 0) {
            return null;
        }
        open = null;
        return decode(block.bytes, size, block.stream, block.flags, block.dependsOnItself);
    }

    private Frame decode(Buffer in, int size, int stream, int flags, boolean dependsOnItself) {
        byte[] block = new byte[size];
        in.read(block, 0, size);
        blocks++;
        var fields = new FieldSection(stream, maxHeadBytes, isClient);
        hpack.decode(block, fields);
        return dependsOnItself
                ? selfDependent(stream, true)
                : new Frame.Block(stream, fields, (flags & Frames.END_STREAM) != 0);
    }

    private Frame readControl(Buffer in, int length, int type, int flags, int stream) {
        return switch (type) {
            case Frames.PRIORITY -> {
                if (length != PRIORITY_BYTES) {
                    in.skip(length);
                    yield new Frame.Invalid(
                            new ProtocolError(
                                    stream, ErrorCode.FRAME_SIZE_ERROR, "a PRIORITY frame has the wrong size"),
                            false);
                }
                yield readDependency(in) == stream ? selfDependent(stream, false) : IGNORED;
            }
            case Frames.RST_STREAM -> {
                checkSize(length == Integer.BYTES, "RST_STREAM");
                yield new Frame.Reset(stream, ErrorCode.of(in.readInt()));
            }
            case Frames.SETTINGS -> {
                checkSize((flags & Frames.ACK) != 0 ? length == 0 : length % SETTING_BYTES == 0, "SETTINGS");
                awaitsSettings = false;
                yield new Frame.Settings(readSettings(in, length / SETTING_BYTES), (flags & Frames.ACK) != 0);
            }
            case Frames.PUSH_PROMISE -> throw ProtocolError.of("push is not enabled");
            case Frames.PING -> {
                checkSize(length == Long.BYTES, "PING");
                yield new Frame.Ping(in.readLong(), (flags & Frames.ACK) != 0);
            }
            case Frames.GOAWAY -> {
                checkSize(length >= Long.BYTES, "GOAWAY");
                String debug = in.getString(Long.BYTES, Math.min(length - Long.BYTES, MAX_DEBUG_BYTES), ISO_8859_1);
                var frame = new Frame.GoAway(
                        in.getInt(0) & Integer.MAX_VALUE,
                        ErrorCode.of(in.getInt(Integer.BYTES)),
                        debug.replaceAll("[^ -~]", "?"));
                in.skip(length);
                yield frame;
            }
            case Frames.WINDOW_UPDATE -> {
                checkSize(length == Integer.BYTES, "WINDOW_UPDATE");
                yield new Frame.WindowUpdate(stream, in.readInt() & Integer.MAX_VALUE);
            }
            default -> {
                in.skip(length);
                yield IGNORED;
            }
        };
    }

    private List<Frame.Setting> readSettings(Buffer in, int count) {
        List<Frame.Setting> settings = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            int id = Short.toUnsignedInt(in.readShort());
            long value = Integer.toUnsignedLong(in.readInt());
            boolean allowed = switch (id) {
                case Frames.ENABLE_PUSH -> value <= (isClient ? 0 : 1);
                case Frames.ENABLE_CONNECT_PROTOCOL -> value <= 1;
                case Frames.INITIAL_WINDOW_SIZE -> value <= Integer.MAX_VALUE;
                case Frames.MAX_FRAME_SIZE -> value >= Frames.MAX_PAYLOAD_BYTES && value < 1 << 24;
                default -> true;
            };
            if (!allowed) {
                ErrorCode code =
                        id == Frames.INITIAL_WINDOW_SIZE ? ErrorCode.FLOW_CONTROL_ERROR : ErrorCode.PROTOCOL_ERROR;
                throw new ProtocolError(0, code, "the setting " + id + " cannot be " + value);
            }
            settings.add(new Frame.Setting(id, value));
        }
        return settings;
    }

    /** {@code fixedBytes} must fit between the length of the padding and the padding. */
    private static int readPadLength(Buffer in, int length, int flags, int fixedBytes) {
        int own = (flags & Frames.PADDED) == 0 ? 0 : 1;
        checkSize(length >= own + fixedBytes, "padded or prioritised");
        int padding = own == 0 ? 0 : Byte.toUnsignedInt(in.readByte());
        if (padding > length - own - fixedBytes) {
            throw ProtocolError.of("a frame's padding is longer than the frame");
        }
        return padding;
    }

    private static int readDependency(Buffer in) {
        int stream = in.getInt(0) & Integer.MAX_VALUE;
        in.skip(PRIORITY_BYTES);
        return stream;
    }

    private static Frame selfDependent(int stream, boolean opensStream) {
        return new Frame.Invalid(ProtocolError.malformed(stream, "a stream depends on itself"), opensStream);
    }

    private static void checkSize(boolean right, String type) {
        if (!right) {
            throw badSize("a " + type + " frame has the wrong size");
        }
    }

    private static ProtocolError badSize(String message) {
        return new ProtocolError(0, ErrorCode.FRAME_SIZE_ERROR, message);
    }
}
