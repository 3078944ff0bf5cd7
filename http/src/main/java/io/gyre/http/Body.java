package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import java.util.Objects;

/** The forms that a request's or a response's body takes. */
sealed interface Body {
    /** The number of bytes, or {@link Request#UNKNOWN}. */
    long length();

    default Bytes bytes() {
        throw new IllegalStateException("this body has not been collected; read stream()");
    }

    default BodyStream stream() {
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
        return trailers().isEmpty() ? this : new Streamed(stream());
    }

    /** It will not be sent. */
    default void cancel() {}

    record Whole(Bytes bytes, Headers trailers) implements Body {
        static final Whole NONE = new Whole(Bytes.EMPTY, Headers.NONE);

        public Whole {
            Objects.requireNonNull(bytes, "body");
        }

        @Override
        public long length() {
            return bytes.size();
        }

        @Override
        public long retainedBytes() {
            return bytes.size() + (long) trailers.retainedBytes(Headers.NONE);
        }

        @Override
        public BodyStream stream() {
            // Trailers can follow only a body of unknown length.
            var writer = trailers.isEmpty() ? new BodyWriter(bytes.size()) : new BodyWriter();
            writer.write(bytes);
            writer.finish(trailers);
            return writer.stream();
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

    record Streamed(BodyStream stream) implements Body {
        public Streamed {
            Objects.requireNonNull(stream, "body");
        }

        @Override
        public long length() {
            return stream.length();
        }

        @Override
        public long retainedBytes() {
            return stream.queuedBytes();
        }

        @Override
        public void cancel() {
            stream.cancel();
        }
    }
}
