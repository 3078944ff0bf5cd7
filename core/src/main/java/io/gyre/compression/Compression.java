package io.gyre.compression;

import io.gyre.channel.ByteStage;
import java.util.Locale;

/** The formats. Any thread may call them. */
public enum Compression {
    /** RFC 1952. */
    GZIP,

    /** zlib's format, RFC 1950. It also reads deflate without that wrapping, as some HTTP servers send it. */
    DEFLATE,

    /** RFC 8878, with windows of up to 8 MiB. It needs {@code com.github.luben:zstd-jni}, with native access. */
    ZSTD;

    /**
     * A new stage that inflates what is read, and compresses what is written, a turn's writes at a time. Input that ends
     * inside a stream is {@code TRUNCATED}.
     */
    public ByteStage stage() {
        return new CompressionStage(encoder(), decoder());
    }

    /** A new encoder. */
    public Encoder encoder() {
        return this == ZSTD ? requireZstd().encoder() : new DeflateEncoder(this == GZIP);
    }

    /** A new decoder. */
    public Decoder decoder() {
        return this == ZSTD ? requireZstd().decoder() : new DeflateDecoder(this == GZIP);
    }

    /** Its name in HTTP. */
    public String coding() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static ZstdStreams requireZstd() {
        try {
            return new ZstdStreams();
        } catch (LinkageError e) {
            throw new IllegalStateException("zstd needs com.github.luben:zstd-jni 1.5.7-28 or later: " + e, e);
        }
    }
}
