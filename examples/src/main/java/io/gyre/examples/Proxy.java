package io.gyre.examples;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Pipe;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "proxy", description = "Passes each connection on to another server, byte for byte.")
final class Proxy extends ServerExample {
    @Option(
            names = "--to",
            required = true,
            paramLabel = "HOST:PORT",
            description = "Where to connect.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            converter = Target.class)
    InetSocketAddress target = new InetSocketAddress(0);

    static final class Target implements CommandLine.ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            Matcher parts = Pattern.compile("(.+):(\\d{1,5})").matcher(text);
            int port = parts.matches() ? Integer.parseInt(parts.group(2)) : 0;
            if (port < 1 || port > 65_535) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not HOST:PORT, with a port from 1 to 65535");
            }
            return InetSocketAddress.createUnresolved(parts.group(1), port);
        }
    }

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        // It may be idle for as long as it likes, so only the kernel can notice a peer that has vanished.
        var upstream = new Bootstrap(workers).keepAlive(true).pipeline(Pipe::waiting);
        bootstrap
                .keepAlive(true)
                .pipeline(
                        p -> p.handle(Pipe.to(upstream.on(p.connection().loop()).connect(target))));
    }
}
