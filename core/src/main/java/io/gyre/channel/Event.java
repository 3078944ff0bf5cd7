package io.gyre.channel;

/** Something other than a message that a stage reports to the handler's {@code onEvent}. */
public interface Event {}
