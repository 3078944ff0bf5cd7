package io.gyre.spi.stream;

/**
 * A stage that numbers or lists its messages before it writes them. What other threads have written waits while it writes to
 * the channel below, since that would reach its {@code onWrite}, and the wire, in between.
 */
public interface Sequencer {}
