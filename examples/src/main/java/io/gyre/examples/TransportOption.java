package io.gyre.examples;

import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import picocli.CommandLine.Option;

/** The {@code --transport} option that every example has. */
final class TransportOption {
    @Option(names = "--transport", description = "One of ${COMPLETION-CANDIDATES}.")
    TransportKind kind = TransportKind.AUTO;

    /** Starts a group on the chosen transport. */
    EventLoopGroup group(String name, int loops) {
        return EventLoopGroup.builder().name(name).loops(loops).transport(kind).build();
    }
}
