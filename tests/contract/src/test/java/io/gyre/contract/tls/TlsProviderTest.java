package io.gyre.contract.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.fixtures.Program;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.TlsSession;
import io.gyre.tls.Trust;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.Provider;
import java.security.Security;
import java.security.Signature;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.KeyAgreement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Conscrypt is used if it can be, for Gyre's handshakes alone. */
class TlsProviderTest {
    @Test
    void otherUsersOfCryptographyGetTheJdksAlgorithmsAlsoOnALoop() throws Exception {
        var rig = new Rig(Setup.NIO);
        TlsFlavour flavour = TlsFlavour.CONSCRYPT_13;
        var seen = new CompletableFuture<List<Provider>>();
        Server server = rig.serve(TlsFlavour.lines(flavour.server().build(), new Probe<>(Channel::write) {
            @Override
            public void onOpen(Channel<String> channel) throws Exception {
                seen.complete(providers());
            }
        }));
        TlsFlavour.visit(rig, server, flavour.client().build(), "localhost");
        assertThat(Security.getProvider("Gyre").getServices()).isEmpty();
        assertThat(Rig.await(seen))
                .isEqualTo(providers())
                .map(Provider::getName)
                .containsOnly("SunEC");
    }

    @ParameterizedTest
    @CsvSource({"false, with Conscrypt on the class path", "true, --enable-native-access=ALL-UNNAMED"})
    void withoutConscryptOrNativeAccessTheJdkServesAndNoWarningIsPrinted(
            boolean present, String advice, @TempDir Path folder) throws Exception {
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> present || !entry.contains("conscrypt-openjdk"))
                .collect(Collectors.joining(File.pathSeparator));
        Authority.write(TlsFlavour.LOCALHOST, folder.resolve("identity.pem"));
        var child = new Program(
                folder,
                List.of(
                        Program.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-Duser.language=en",
                        "-Djava.util.logging.SimpleFormatter.format=%4$s %5$s%6$s%n",
                        "-cp",
                        classPath,
                        Child.class.getName()));
        assertThat(child.finish("").lines())
                .allMatch(line -> line.startsWith("INFO ") || line.startsWith("TLSv1.3 with"))
                .anyMatch(line -> line.contains("the JDK alone") && line.contains(advice))
                .anyMatch(line -> line.startsWith("TLSv1.3 with"));
    }

    private static List<Provider> providers() throws GeneralSecurityException {
        return List.of(
                Signature.getInstance("SHA256withECDSA").getProvider(),
                KeyPairGenerator.getInstance("EC").getProvider(),
                KeyPairGenerator.getInstance("XDH").getProvider(),
                KeyAgreement.getInstance("ECDH").getProvider(),
                KeyAgreement.getInstance("XDH").getProvider());
    }

    /** Shakes hands with itself, and prints the session. */
    static final class Child {
        private Child() {}

        public static void main(String[] arguments) throws IOException {
            var tls = ServerTls.of(TlsIdentity.pem(Path.of("identity.pem")));
            var client = ClientTls.trusting(Trust.pem(Path.of("identity.pem")));
            // A first handshake can take over a second on a slow machine, which is not the warning in question.
            try (var group = EventLoopGroup.builder()
                    .loops(1)
                    .blockedLoopWarning(Duration.ofHours(1))
                    .build()) {
                Server server = new ServerBootstrap(group)
                        .pipeline(p -> p.add(tls.stage()).handle(Channel::write))
                        .bind("127.0.0.1", 0)
                        .join();
                var channel = new Bootstrap(group)
                        .pipeline(p -> p.add(client.stage("localhost")).handle(Channel::write))
                        .connect(server.localAddress())
                        .join();
                System.out.println(TlsSession.of(channel.connection()));
            }
        }
    }
}
