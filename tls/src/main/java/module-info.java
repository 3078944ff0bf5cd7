import org.jspecify.annotations.NullMarked;

/** TLS for Gyre's servers and clients, over the JDK's {@code SSLEngine}. */
@NullMarked
module io.gyre.tls {
    requires transitive io.gyre.core;
    requires org.bouncycastle.pkix;
    requires org.bouncycastle.provider;

    exports io.gyre.tls;
}
