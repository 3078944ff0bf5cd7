package io.gyre.examples;

import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "https", description = "Like http, over TLS. With --boss 1, handshakes stay off the workers.")
final class Https extends ServerExample {
    @Option(names = "--cert", required = true, paramLabel = "FILE", description = "The certificates, in PEM.")
    Path certificates = Path.of("");

    @Option(names = "--key", paramLabel = "FILE", description = "The private key, if it is not with the certificates.")
    @Nullable
    Path key;

    @Override
    void configure(ServerBootstrap bootstrap, EventLoopGroup workers) {
        try {
            var identity = TlsIdentity.pem(certificates, key != null ? key : certificates);
            var tls = ServerTls.of(identity);
            bootstrap.admission(tls.admission()).pipeline(Site.server(workers));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
