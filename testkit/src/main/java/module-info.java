import org.jspecify.annotations.NullMarked;

/** Tests for protocols built on Gyre: a simulated network and clock, and a verifier for codecs. */
@NullMarked
module io.gyre.testkit {
    requires transitive io.gyre.core;
    requires transitive io.gyre.tls;
    requires org.bouncycastle.pkix;
    requires org.bouncycastle.provider;

    exports io.gyre.testkit;
}
