package io.gyre.reactor;

import io.gyre.transport.TransportProvider;
import org.jspecify.annotations.Nullable;

/** The superclasses through which Gyre's own packages reach into public types, without that showing in the API. */
public final class Inside {
    private Inside() {}

    /** An event loop. See {@link Reactor#of}. */
    public abstract static class Loop {
        /**
         * What runs the loop.
         *
         * @hidden
         */
        protected final Reactor reactor;

        protected Loop(Reactor reactor) {
            this.reactor = reactor;
        }
    }

    /** A group's builder. */
    public abstract static class Builder {
        /**
         * The transport to use in place of the usual kinds, if any.
         *
         * @hidden
         */
        protected @Nullable TransportProvider provider;

        protected Builder() {}
    }

    /** Has a builder use a transport that is none of the usual kinds, and returns it. */
    public static <B extends Builder> B withTransport(B builder, TransportProvider provider) {
        builder.provider = provider;
        return builder;
    }
}
