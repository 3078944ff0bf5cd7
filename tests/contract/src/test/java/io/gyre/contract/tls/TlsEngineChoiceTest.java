package io.gyre.contract.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.fixtures.Program;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsEngine;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.TlsSession;
import io.gyre.tls.Trust;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** BoringSSL is used if it can be. If not, one line says why. */
class TlsEngineChoiceTest {
    @ParameterizedTest
    @CsvSource({
        "nothing, BORINGSSL, uses BoringSSL",
        "module, JDK, gyre-boringssl is not there",
        "access, JDK, --enable-native-access=ALL-UNNAMED",
        "library, JDK, libnetty_tcnative",
        "classes, JDK, tcnative",
        "version, JDK, the version is 2.0.74",
        "folder, JDK, java.io.tmpdir"
    })
    void whateverIsMissingAHandshakeSucceeds(String missing, TlsEngine used, String line, @TempDir Path folder)
            throws Exception {
        String without = switch (missing) {
            case "module" -> ".*(boringssl.target|gyre-boringssl).*";
            case "library" -> ".*tcnative-boringssl-static.*";
            case "classes" -> ".*tcnative-classes.*";
            default -> "";
        };
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .filter(entry -> !entry.matches(without))
                .collect(Collectors.joining(File.pathSeparator, folder + File.pathSeparator, ""));
        if (missing.equals("version")) {
            Path facts = Files.createDirectories(folder.resolve("META-INF/maven/io.netty/netty-tcnative-classes"));
            Files.writeString(facts.resolve("pom.properties"), "version=2.0.74.Final");
        }
        Path identity = Authority.write(TlsFlavour.LOCALHOST, folder.resolve("identity.pem"));
        var child = new Program(
                folder,
                List.of(
                        Program.JAVA,
                        "-XX:TieredStopAtLevel=1",
                        "-Duser.language=en",
                        "-Djava.util.logging.SimpleFormatter.format=%4$s %5$s%6$s%n",
                        "-Djava.io.tmpdir=" + (missing.equals("folder") ? identity : folder),
                        missing.equals("access") ? "-ea" : "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        classPath,
                        Child.class.getName()));
        List<String> lines = child.finish("")
                .lines()
                .filter(it -> !it.startsWith("WARNING: java.io.tmpdir"))
                .toList();
        assertThat(lines).filteredOn(it -> !it.startsWith("INFO ")).containsExactly(used.name());
        assertThat(lines)
                .filteredOn(it -> it.startsWith("INFO TLS"))
                .singleElement()
                .asString()
                .contains(line);
        assertThat(folder)
                .isDirectoryNotContaining(file -> file.getFileName().toString().startsWith("gyre"));
    }

    @Test
    void boringSslByNameThrowsForWhatItCannotHonourAndNoProviderIsRegistered() {
        assertThatThrownBy(() -> TlsFlavour.BORINGSSL_13
                        .server()
                        .cipherSuites("TLS_AES_256_GCM_SHA384")
                        .build())
                .hasMessageContaining("cipherSuites");
        assertThatThrownBy(() ->
                        TlsFlavour.BORINGSSL_13.client(new Authority().trust()).build())
                .hasMessageContaining("Ed25519");
        assertThat(Security.getProviders())
                .noneMatch(provider -> provider.getName().contains("Gyre"));
    }

    /** Shakes hands with itself, and prints its engine. */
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
                System.out.println(TlsSession.of(channel.connection()).engine());
            }
        }
    }
}
