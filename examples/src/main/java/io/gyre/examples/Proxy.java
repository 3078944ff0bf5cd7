package io.gyre.examples;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Pipe;
import java.io.IOException;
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
            converter = Target.class)
    InetSocketAddress target = new InetSocketAddress(0);

    static final class Target implements CommandLine.ITypeConverter<InetSocketAddress> {
        @Override
        public InetSocketAddress convert(String text) {
            Matcher parts = Pattern.compile("(.+):(\\d{1,5})").matcher(text);
            if (!parts.matches()) {
                throw new CommandLine.TypeConversionException("'" + text + "' is not HOST:PORT");
            }
            return InetSocketAddress.createUnresolved(parts.group(1), Integer.parseInt(parts.group(2)));
        }
    }

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        var upstream = new Bootstrap(workers).pipeline(Pipe::waiting);
        bootstrap.pipeline(p -> {
            var connecting = upstream.on(p.connection().loop()).connect(target);
            connecting.whenComplete((_, failure) -> {
                if (failure instanceof IOException) {
                    System.err.println(failure.getMessage());
                }
            });
            return p.handle(Pipe.to(connecting));
        });
    }
}
