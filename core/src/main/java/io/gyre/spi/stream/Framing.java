package io.gyre.spi.stream;

/** A stage without which the rest of its connection's bytes make no sense, so that admission must not drop it. */
public interface Framing {
    /** What to do instead. */
    String whyNotAdmitted();
}
