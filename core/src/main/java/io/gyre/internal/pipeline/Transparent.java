package io.gyre.internal.pipeline;

/** A stage that only keeps time. Writes go past it, so the encoder above works in the output's own buffer. */
public interface Transparent {}
