package io.gyre.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;

/** A message that comes in fragments, in several reads or compressed. Text is checked as it comes. For the loop. */
final class Assembly {
    private static final char REPLACEMENT = 0xfffd;

    final boolean isText;

    private final boolean compressed;
    private final Buffer bytes = new Buffer();
    private int checkedBytes;

    Assembly(boolean isText, boolean compressed) {
        this.isText = isText;
        this.compressed = compressed;
    }

    /** Consumes a whole message. */
    static Message read(Buffer in, int size, boolean isText) throws Violation {
        return isText ? new Message.Text(readText(in, size)) : new Message.Binary(in.readBytes(size));
    }

    static String readText(Buffer in, int size) throws Violation {
        String text = in.getString(0, size, UTF_8);
        // The replacement character stands for bytes that are not text, unless the peer really sent it.
        if (text.indexOf(REPLACEMENT) >= 0 && validBytes(in, 0, size) < size) {
            throw notText();
        }
        in.skip(size);
        return text;
    }

    int size() {
        return bytes.size();
    }

    int capacity() {
        return bytes.capacity();
    }

    void add(Buffer in, int count) throws Violation {
        bytes.write(in, count);
        if (isText && !compressed) {
            checkedBytes += validBytes(bytes, checkedBytes, bytes.size() - checkedBytes);
        }
    }

    Message finish(int maxBytes) throws Violation {
        Buffer whole = compressed ? Compression.ofThisThread().inflate(bytes, maxBytes) : bytes;
        return read(whole, whole.size(), isText);
    }

    /** How many of the bytes are whole characters. The rest must be the start of one. */
    private static int validBytes(Buffer in, int from, int count) throws Violation {
        byte[] copy = new byte[count];
        in.get(from, copy, 0, count);
        ByteBuffer source = ByteBuffer.wrap(copy);
        if (UTF_8.newDecoder().decode(source, CharBuffer.allocate(count), false).isError()) {
            throw notText();
        }
        // The JDK finds a surrogate wrong only at its third byte.
        if (source.remaining() == 2 && source.get(count - 2) == (byte) 0xed && (source.get(count - 1) & 0xff) >= 0xa0) {
            throw notText();
        }
        return source.position();
    }

    private static Violation notText() {
        return new Violation(Violation.BAD_DATA, "a text is not valid UTF-8");
    }
}
