package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import org.jspecify.annotations.Nullable;

/** Finds pings among the frames that wait in a pause, without consuming any. It belongs to the loop. */
final class PingFinder {
    /** How much unread input it looks through. */
    static final int AHEAD_BYTES = 16 * 1024;

    /** The index in the input of the first frame that it has not looked at. */
    private long next;

    /** The payload of the next ping, or null. The first {@code leftBytes} of the input are the rest of a frame. */
    @Nullable
    Bytes find(Buffer in, int leftBytes) {
        next = Math.max(next, leftBytes);
        while (next + 2 <= Math.min(in.size(), AHEAD_BYTES)) {
            int at = (int) next;
            int second = in.getByte(at + 1) & 0xff;
            int header = FrameReader.headerBytes(second);
            long length = at + header > in.size() ? -1 : FrameReader.payloadBytes(in, at, second);
            boolean ping = (in.getByte(at) & 0xff) == (FrameReader.FINAL | FrameReader.PING)
                    && length <= Message.MAX_CONTROL_BYTES;
            if (length < 0 || length > Integer.MAX_VALUE || (ping && at + header + length > in.size())) {
                return null;
            }
            next += header + length;
            if (ping) {
                byte[] payload = new byte[(int) length];
                in.get(at + header, payload, 0, payload.length);
                int key = (second & FrameReader.MASKED) != 0 ? in.getInt(at + header - Integer.BYTES) : 0;
                return new Buffer().write(payload).xor(0, payload.length, key).readBytes(payload.length);
            }
        }
        return null;
    }

    /** So much input has been consumed. Returns whether all of it had been looked at. */
    boolean consumed(int count) {
        boolean seen = count <= next;
        next = Math.max(0, next - count);
        return seen;
    }
}
