package io.gyre.contract.tls;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.fixtures.Program;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsEngine;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.Trust;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.Security;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.LogRecord;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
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
                // BoringSSL cannot verify Ed25519, so there the JDK takes over.
                TlsEngine engine =
                        type.equals("ed") && flavour.engine == TlsEngine.BORINGSSL ? TlsEngine.AUTO : flavour.engine;
                ServerTls tls = flavour.server(identity)
                        .engine(engine)
                        .requireClientCertificate(root)
                        .build();
                Server server = rig.serve(TlsFlavour.lines(tls, Channel::write));
                ClientTls client =
                        flavour.client(root).engine(engine).identity(identity).build();
                assertThat(TlsFlavour.visit(rig, server, client, "localhost").peerCertificates())
                        .isEqualTo(identity.chain());
            }
        }
    }

    @Test
    void aKeyMayHaveTheEmptyPassword() throws Exception {
        openssl("pkcs8 -topk8 -passout pass: -in ec.key -out blank.key");
        assertWholeChain(TlsIdentity.pem(file("ec.chain"), file("blank.key"), new char[0]));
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
        assertRefused(() -> TlsIdentity.pkcs12(file("ec.crt"), PASSWORD), "ec.crt", "it is PEM");
        openssl("ec -param_enc explicit -in ec.key -out explicit.key");
        assertRefused(() -> TlsIdentity.pem(file("ec.crt"), file("explicit.key")), "explicit.key", "curve's name");
        Path wide = Files.writeString(file("wide.crt"), text("ec.crt"), UTF_16);
        assertRefused(() -> Trust.pem(wide), "wide.crt", "UTF-16");
        assertRefused(() -> TlsIdentity.pem(file("ec.key")), "ec.key", "no certificate");
        assertRefused(() -> TlsIdentity.pem(file("ec.crt")), "ec.crt", "no private key");
        assertRefused(() -> Trust.pem(file("ec.key")), "ec.key", "no certificate");
        assertRefused(
                () -> Trust.pem(
                        write("cut.pem", text("root.crt") + text("ec.crt").substring(0, 200))),
                "cut.pem",
                "not valid PEM");
        assertRefused(() -> TlsIdentity.pkcs12(file("ec.crt"), PASSWORD), "ec.crt", "not valid PKCS#12");
        openssl("req -new -subj /CN=leaf -key ec.key -out ec.csr");
        assertRefused(() -> Trust.pem(file("ec.csr")), "ec.csr", "CERTIFICATE REQUEST");
        assertRefused(
                () -> Trust.pem(write("headless.pem", text("root.crt").substring(3) + text("ec.crt"))),
                "headless.pem",
                "BEGIN");
        openssl("pkcs12 -export -passout pass:secret -out one.p12 -inkey ec.key -in ec.crt");
        assertRefused(() -> TlsIdentity.pem(file("one.p12")), "one.p12", "it is PKCS#12");
        assertRefused(
                () -> TlsIdentity.pem(
                        write("two.pem", text("ec.crt") + text("ec.key") + text("root.crt") + text("root.key"))),
                "two.pem",
                "one private key");
    }

    @ParameterizedTest
    @CsvSource({
        "X25519, TLS signs with",
        "EC -pkeyopt ec_paramgen_curve:secp256k1, curve",
        "RSA -pkeyopt rsa_keygen_bits:512, 512 bits"
    })
    void aKeyThatNoHandshakeCanUseIsRefusedAsSuch(String algorithm, String cause) throws Exception {
        openssl("genpkey -out odd.key -algorithm " + algorithm);
        assertRefused(() -> TlsIdentity.pem(file("ec.crt"), file("odd.key")), "odd.key", cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "\\n", "\\r\\n"})
    void pemMayHaveLostItsLineBreaks(String lineBreak) throws Exception {
        openssl("pkey -traditional -aes256 -passout pass:secret -in ec.key -out headers.key");
        String chain = text("ec.chain").replace("\n", lineBreak);
        assertWholeChain(TlsIdentity.pemText(chain, text("ec.key").replace("\n", lineBreak)));
        if (!lineBreak.isEmpty()) {
            assertWholeChain(TlsIdentity.pemText(chain, text("headers.key").replace("\n", lineBreak), PASSWORD));
        }
    }

    @Test
    void derPkcs7AndAKeyGivenTwiceLoad() throws Exception {
        openssl("crl2pkcs7 -nocrl -certfile rsa.chain -out chain.p7b");
        openssl("crl2pkcs7 -nocrl -certfile rsa.chain -outform DER -out chain.der");
        for (String form : List.of("rsa -traditional", "pkcs8 -topk8 -nocrypt", "pkcs8 -topk8 -passout pass:secret")) {
            openssl(form + " -in rsa.key -outform DER -out key.der");
            assertWholeChain(TlsIdentity.pem(file("chain.p7b"), file("key.der"), PASSWORD));
            assertWholeChain(TlsIdentity.pem(file("chain.der"), file("key.der"), PASSWORD));
        }
        openssl("x509 -in ec.crt -outform DER -out leaf.der");
        openssl("ec -in ec.key -outform DER -out key.der");
        assertThat(TlsIdentity.pem(file("leaf.der"), file("key.der")).chain()).hasSize(1);
        openssl("pkey -in ec.key -out again.key");
        assertWholeChain(TlsIdentity.pem(
                write("twice.pem", text("ec.key") + text("ec.chain") + text("again.key") + text("ec.key"))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"pässwörd€", ""})
    void anyPasswordOpensWhatOpensslLocked(String password) throws Exception {
        write("password", password + "\n");
        for (String cipher : List.of("", " -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1")) {
            openssl("pkcs12 -export -passout file:password -out any.p12 -inkey ec.key -in ec.chain" + cipher);
            assertWholeChain(TlsIdentity.pkcs12(file("any.p12"), password.toCharArray()));
        }
        for (String form :
                password.isEmpty() ? List.<String>of() : List.of("pkcs8 -topk8", "pkey -traditional -aes256")) {
            openssl(form + " -passout file:password -in ec.key -out any.key");
            assertWholeChain(TlsIdentity.pem(file("ec.chain"), file("any.key"), password.toCharArray()));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"PKCS12", "JKS"})
    void theJdksStoresLoad(String type) throws Exception {
        TlsIdentity identity = TlsIdentity.pem(file("ec.chain"), file("ec.key"));
        var store = KeyStore.getInstance(type);
        store.load(null, null);
        store.setKeyEntry("key", identity.key(), PASSWORD, identity.chain().toArray(X509Certificate[]::new));
        store.setCertificateEntry("root", identity.chain().getLast());
        try (var out = Files.newOutputStream(file("store"))) {
            store.store(out, PASSWORD);
        }
        assertWholeChain(TlsIdentity.pkcs12(file("store"), PASSWORD));
        assertRefused(() -> TlsIdentity.pkcs12(file("store"), WRONG), "store", "password is wrong");
    }

    @Test
    void aRenewalIsServedInPlaceOfWhatHasExpiredWhichAloneIsWarnedOf() throws Exception {
        openssl("req -new -subj /CN=leaf -key ec.key -out old.csr");
        openssl("x509 -req -days -1 -in old.csr -CA middle.crt -CAkey middle.key -out old.crt");
        var rig = new Rig(Setup.NIO);
        rig.group();
        X509Certificate valid =
                TlsIdentity.pem(file("ec.crt"), file("ec.key")).chain().getFirst();
        TlsIdentity renewed = TlsIdentity.pemText(text("old.crt") + text("ec.chain"), text("ec.key"));
        assertWholeChain(renewed);
        assertThat(renewed.chain()).startsWith(valid);
        TlsIdentity rekeyed = TlsIdentity.pem(
                write("rekeyed.pem", text("old.crt") + text("ec.key") + text("rsa.chain") + text("rsa.key")));
        assertWholeChain(rekeyed);
        assertThat(rekeyed.key().getAlgorithm()).isEqualTo("RSA");
        assertThat(rig.warnings).isEmpty();
        TlsIdentity.pem(file("old.crt"), file("ec.key"));
        assertThat(rig.warnings)
                .singleElement()
                .extracting(LogRecord::getMessage)
                .asString()
                .contains("CN=leaf", "expired");
    }

    @ParameterizedTest
    @EnumSource(names = {"BORINGSSL_13", "JDK_13"})
    void trustComesFromEveryKindOfStoreAndKeepsWhatThatRejects(TlsFlavour flavour) throws Exception {
        var rig = new Rig(Setup.NIO);
        Server server = rig.serve(TlsFlavour.lines(
                flavour.server(TlsIdentity.pem(file("ec.chain"), file("ec.key")))
                        .build(),
                Channel::write));
        openssl("pkcs12 -export -nokeys -passout pass:secret -in root.crt -out unmarked.p12");
        Trust root = Trust.pemText(text("root.crt"));
        for (Trust trust : List.of(
                Trust.pkcs12(file("unmarked.p12"), PASSWORD),
                Trust.system().and(root),
                marked("root", "-addtrust serverAuth -addreject clientAuth"),
                marked("root", "-trustout"))) {
            TlsFlavour.visit(rig, server, flavour.client(trust).build(), "localhost");
        }
        for (Trust trust : List.of(
                marked("root", "-addreject serverAuth").and(root),
                marked("root", "-addtrust emailProtection"),
                root.and(marked("middle", "-addreject anyExtendedKeyUsage")))) {
            TlsFlavour.assertHandshakeFails(
                    () -> TlsFlavour.visit(rig, server, flavour.client(trust).build(), "localhost"), "rejects");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "URI:a:b, leaf, false",
        "DNS:w*.shop.test, www.shop.test, false",
        "DNS:www.*.test, www.shop.test, false",
        "DNS:*.shop.test, shop.test, false",
        "DNS:127.0.0.1, 127.0.0.1, false",
        "DNS:*.0.0.1, 127.0.0.1, false",
        "DNS:*.SHOP.test, my_bucket.shop.test, true",
        "DNS:order_service, Order_Service, true",
        "DNS:xn--bcher-kva.test, bücher.test, true",
        "IP:0:0:0:0:0:0:0:1, ::1, true"
    })
    void everyClientChecksANameByRfc9525(String alternative, String host, boolean fits) throws Exception {
        openssl("req -x509 -subj /CN=leaf -key ec.key -out named.crt -addext subjectAltName=" + alternative);
        TlsIdentity identity = TlsIdentity.pem(file("named.crt"), file("ec.key"));
        var rig = new Rig(Setup.NIO);
        Server server = rig.serve(
                TlsFlavour.lines(TlsFlavour.BORINGSSL_13.server(identity).build(), Channel::write));
        Trust trust = Trust.of(identity.chain());
        X509Certificate[] chain = {identity.chain().getFirst()};
        for (ClientTls.Builder client : List.of(
                TlsFlavour.BORINGSSL_13.client(trust),
                TlsFlavour.JDK_13.client(trust),
                ClientTls.builder(
                        TlsFlavour.context(Security.getProvider("SunJSSE"), identity.key(), chain, chain[0])))) {
            ThrowingCallable visit = () -> TlsFlavour.visit(rig, server, client.build(), host);
            if (fits) {
                assertThatCode(visit).doesNotThrowAnyException();
            } else {
                TlsFlavour.assertHandshakeFails(visit, "");
            }
        }
    }

    private static Trust marked(String name, String marks) throws Exception {
        openssl("x509 -in " + name + ".crt -out marked.pem " + marks);
        return Trust.pem(file("marked.pem"));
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
