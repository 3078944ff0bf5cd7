package io.gyre.http.internal.client;

import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import java.time.Duration;

/** A connection that carries many exchanges at once. Any thread may call it. */
public interface Multiplexed {
    /** It is set by the time that the connect completes. */
    Attribute<Multiplexed> ATTRIBUTE = Attribute.named("multiplexed session");

    Channel<ClientExchange> channel();

    /** How many exchanges it takes at once: one until the server has said, and none once it is going away. */
    int capacity();

    /** Whether it is going away after taking up some exchanges, as servers do that limit their number. */
    boolean isUsedUp();

    /** Whether the server has said. */
    boolean isSettled();

    /** Whether it can switch a stream to another protocol. */
    boolean maySwitch();

    /** It is a pool's: it closes after so long without an exchange, and runs the action when its capacity changes. */
    void share(Duration idleTimeout, Runnable onChange);

    /** Has it close when its exchanges have ended. */
    void retire();
}
