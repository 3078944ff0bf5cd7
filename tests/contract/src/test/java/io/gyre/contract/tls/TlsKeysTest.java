package io.gyre.contract.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.fixtures.Program;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.Trust;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.Security;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys and certificates in the forms that OpenSSL and editors leave them in. */
class TlsKeysTest {
    private static final char[] PASSWORD = "secret".toCharArray();
    private static final char[] WRONG = "wrong".toCharArray();

    @TempDir
    static Path folder;

    @BeforeAll
    static void makeChains() throws Exception {
        openssl("ecparam -name prime256v1 -genkey -out ec.key");
        openssl("genrsa -traditional -out rsa.key 2048");
        openssl("genpkey -algorithm ed25519 -out ed.key");
        String authority =
                "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-384 -nodes -addext basicConstraints=critical,CA:true ";
        openssl(authority + "-subj /CN=root -keyout root.key -out root.crt");
        openssl(authority + "-subj /CN=middle -keyout middle.key -out middle.crt -CA root.crt -CAkey root.key");
        for (String type : List.of("ec", "rsa", "ed")) {
            openssl(
                    "req -x509 -subj /CN=leaf -addext subjectAltName=DNS:localhost -CA middle.crt -CAkey middle.key -key "
                            + type + ".key -out " + type + ".crt");
            write(type + ".chain", text("middle.crt") + text("root.crt") + text(type + ".crt"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"ec", "rsa", "ed"})
    void everyFormOfAKeyGivesAnIdentityThatServes(String type) throws Exception {
        Path chain = file(type + ".chain");
        String in = " -passout pass:secret -in " + type + ".key -out ";
        openssl("pkey" + in + "plain.key");
        openssl("pkcs8 -topk8" + in + "locked.key");
        openssl("pkcs12 -export -passout pass:secret -out all.p12 -inkey " + type + ".key -in " + type + ".chain");
        String untidy = "\uFEFF" + text(type + ".key") + "Bag Attributes: é\n"
                + text(type + ".chain").indent(2) + "the end";
        var identities = new ArrayList<>(List.of(
                TlsIdentity.pem(chain, file(type + ".key")),
                TlsIdentity.pem(chain, file("plain.key"), PASSWORD),
                TlsIdentity.pem(chain, file("locked.key"), PASSWORD),
                TlsIdentity.pem(write("untidy.pem", untidy.replace("\n", "\r\n"))),
                TlsIdentity.pkcs12(file("all.p12"), PASSWORD)));
        if (!type.equals("ed")) {
            openssl("pkey -traditional -aes256" + in + "legacy.key");
            identities.add(TlsIdentity.pem(chain, file("legacy.key"), PASSWORD));
            assertRefused(() -> TlsIdentity.pem(chain, file("legacy.key"), WRONG), "legacy.key", "password is wrong");
        }
        assertRefused(() -> TlsIdentity.pem(chain, file("locked.key"), WRONG), "locked.key", "password is wrong");
        assertRefused(() -> TlsIdentity.pem(chain, file("locked.key")), "locked.key", "no password");
        assertRefused(() -> TlsIdentity.pkcs12(file("all.p12"), WRONG), "all.p12", "password is wrong");
        assertThat(identities).allSatisfy(TlsKeysTest::assertWholeChain);

        var rig = new Rig(Setup.NIO);
        for (TlsFlavour flavour : TlsFlavour.values()) {
            for (TlsIdentity identity : List.of(identities.getFirst(), identities.get(4))) {
                Trust root = Trust.pem(file("root.crt"));
                ServerTls tls =
                        flavour.server(identity).requireClientCertificate(root).build();
                Server server = rig.serve(TlsFlavour.lines(tls, Channel::write));
                ClientTls client = flavour.client(root).identity(identity).build();
                assertThat(TlsFlavour.visit(rig, server, client, "localhost").peerCertificates())
                        .isEqualTo(identity.chain());
            }
        }
    }

    @Test
    void blocksOfOtherKindsArePassedOver() throws Exception {
        openssl("genpkey -genparam -algorithm DH -pkeyopt group:ffdhe2048 -out dh.pem");
        assertWholeChain(TlsIdentity.pem(write("with-dh.pem", text("ec.chain") + text("dh.pem") + text("ec.key"))));
    }

    @Test
    void filesThatWereJoinedWithoutALineBreakLoseNoBlock() throws Exception {
        String joined = text("ec.crt").strip() + text("middle.crt").strip() + text("root.crt");
        assertWholeChain(TlsIdentity.pem(write("joined.pem", joined), file("ec.key")));
    }

    @Test
    void keysAreReadAlikeInAProgramThatHasRegisteredBouncyCastle() throws Exception {
        var provider = new BouncyCastleProvider();
        Security.addProvider(provider);
        try {
            for (String type : List.of("ec", "rsa", "ed")) {
                assertWholeChain(TlsIdentity.pem(file(type + ".chain"), file(type + ".key")));
            }
        } finally {
            Security.removeProvider(provider.getName());
        }
    }

    @Test
    void whatCannotBeUsedIsNamedWithItsCause() throws Exception {
        for (String key : List.of("root.key", "rsa.key", "ed.key")) {
            assertRefused(
                    () -> TlsIdentity.pem(file("ec.crt"), file(key)),
                    key,
                    "does not match the certificate in " + file("ec.crt"));
        }
        assertRefused(() -> TlsIdentity.pem(file("absent")), "absent", "no such file");
        assertRefused(() -> TlsIdentity.pem(folder), "", "directory");
        assertRefused(() -> TlsIdentity.pem(file("ec.key")), "ec.key", "no certificate");
        assertRefused(() -> TlsIdentity.pem(file("ec.crt")), "ec.crt", "one private key");
        assertRefused(() -> Trust.pem(file("ec.key")), "ec.key", "no certificate");
        assertRefused(
                () -> Trust.pem(
                        write("cut.pem", text("root.crt") + text("ec.crt").substring(0, 200))),
                "cut.pem",
                "not valid PEM");
        assertRefused(() -> TlsIdentity.pkcs12(file("ec.crt"), PASSWORD), "ec.crt", "not valid PKCS#12");
        openssl("pkcs12 -export -nokeys -passout pass:secret -in root.crt -out unmarked.p12");
        assertRefused(() -> Trust.pkcs12(file("unmarked.p12"), PASSWORD), "unmarked.p12", "marked as trusted");
    }

    private static void assertWholeChain(TlsIdentity identity) {
        assertThat(identity.chain())
                .map(certificate -> certificate.getSubjectX500Principal().getName())
                .containsExactly("CN=leaf", "CN=middle", "CN=root");
    }

    private static void assertRefused(ThrowingCallable read, String name, String cause) {
        assertThatThrownBy(read)
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll(file(name).toString(), cause);
    }

    private static void openssl(String arguments) throws Exception {
        Program.openssl(folder, arguments).finish("");
    }

    private static Path file(String name) {
        return folder.resolve(name);
    }

    private static String text(String name) throws IOException {
        return Files.readString(file(name));
    }

    private static Path write(String name, String text) throws IOException {
        return Files.writeString(file(name), text);
    }
}
