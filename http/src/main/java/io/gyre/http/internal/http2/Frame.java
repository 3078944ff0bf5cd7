package io.gyre.http.internal.http2;

import io.gyre.buffer.Bytes;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What passes between the codec and a session. A header block counts as one, and so does data of any size. */
public sealed interface Frame {
    /** {@code paddingBytes} is what else of the frame counts for flow control. */
    record Data(int stream, Bytes bytes, int paddingBytes, boolean endsStream) implements Frame {}

    record Reset(int stream, ErrorCode code) implements Frame {}

    record Setting(int id, long value) {}

    record Settings(List<Setting> settings, boolean ack) implements Frame {}

    record Ping(long data, boolean ack) implements Frame {}

    record GoAway(int lastStream, ErrorCode code, String debug) implements Frame {}

    record WindowUpdate(int stream, int bytes) implements Frame {}

    // Only read.

    record Block(int stream, FieldSection fields, boolean endsStream) implements Frame {}

    /** A priority, or a frame of an unknown type. */
    record Ignored() implements Frame {}

    /** {@code opensStream} says whether it was a header block, and so used its stream's number up. */
    record Invalid(ProtocolError error, boolean opensStream) implements Frame {}

    // Only written. A length is a body's, or Body.UNKNOWN.

    record Preface() implements Frame {}

    /** {@code protocol} is that of an extended CONNECT. */
    record RequestHead(
            int stream,
            Request request,
            boolean secure,
            @Nullable String protocol,
            long length,
            boolean endsStream) implements Frame {}

    /** {@code date} is a field to add, or none. */
    record ResponseHead(int stream, int status, Headers headers, Headers date, long length, boolean endsStream)
            implements Frame {}

    record Trailers(int stream, Headers headers) implements Frame {}
}
