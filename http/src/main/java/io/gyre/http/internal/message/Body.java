package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.http.Headers;
import java.util.Objects;

/** The forms that a request's or a response's body takes. */
public sealed interface Body {
    /** The length of a chunked body, or of a stream that does not know its own. */
    long UNKNOWN = -1;

    /** The number of bytes, or {@link #UNKNOWN}. */
    long length();

    default Bytes bytes() {
        throw new IllegalStateException("this body has not been collected; read stream()");
    }

    default BodyPipe pipe() {
        throw new IllegalStateException("this body is a file");
    }

    default Headers trailers() {
        return Headers.NONE;
    }

    /** The memory that it takes now. */
    default long retainedBytes() {
        return 0;
    }

    /** Whether it may be sent in pieces: a stream is, and so is a body with trailers. */
    default boolean isChunked() {
        return this instanceof Streamed || !trailers().isEmpty();
    }

    /** As it is sent. */
    default Body forWire() {
        return trailers().isEmpty() ? this : new Streamed(pipe());
    }

    /** It will not be sent. */
    default void cancel() {}

    record Whole(Bytes bytes, Headers trailers) implements Body {
        public static final Whole NONE = new Whole(Bytes.EMPTY, Headers.NONE);

        public Whole {
            Objects.requireNonNull(bytes, "body");
        }

        @Override
        public long length() {
            return bytes.size();
        }

        @Override
        public long retainedBytes() {
            return bytes.size() + (long) Fields.retainedBytes(trailers, Headers.NONE);
        }

        @Override
        public BodyPipe pipe() {
            // Trailers can follow only a body of unknown length.
            var pipe = new BodyPipe(trailers.isEmpty() ? bytes.size() : UNKNOWN, null);
            pipe.write(bytes, Integer.MAX_VALUE);
            pipe.finish(trailers);
            return pipe;
        }
    }

    record File(FileRegion region) implements Body {
        public File {
            Objects.requireNonNull(region, "body");
        }

        @Override
        public long length() {
            return region.size();
        }
    }

    record Streamed(BodyPipe pipe) implements Body {
        @Override
        public long length() {
            return pipe.length();
        }

        @Override
        public long retainedBytes() {
            return pipe.queuedBytes();
        }

        @Override
        public void cancel() {
            pipe.cancel();
        }
    }
}
