package io.gyre.buffer;

/** What the bottom of a pipeline can write. Writing a {@link Buffer} consumes its bytes; the others can be reused. */
public sealed interface Payload permits Buffer, Bytes, FileRegion {}
