package io.gyre.examples;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** Starts the example that the first argument names. */
@Command(
        name = "./run",
        description = "Gyre's examples.",
        mixinStandardHelpOptions = true,
        showDefaultValues = true,
        scope = ScopeType.INHERIT,
        subcommands = {
            Demo.class,
            Echo.class,
            Frames.class,
            Offloaded.class,
            Chat.class,
            Rpc.class,
            RpcClient.class,
            Proxy.class,
            Gateway.class,
            UdpEcho.class,
            Kv.class,
            Http.class,
            Https.class,
            Grpc.class
        })
public final class Main {
    private Main() {}

    /** Runs an example, and exits with its status. */
    public static void main(String[] args) {
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tT %4$s %5$s%6$s%n");
        System.exit(new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, command, _) -> {
                    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
                    if (!(cause instanceof IOException
                            || cause instanceof UncheckedIOException
                            || cause instanceof TimeoutException
                            || cause instanceof IllegalArgumentException)) {
                        throw failure;
                    }
                    command.getErr().println(command.getCommandName() + ": " + cause.getMessage());
                    return 1;
                })
                .execute(args));
    }
}
