import org.jspecify.annotations.NullMarked;

/** TLS for Gyre's servers and clients. */
@NullMarked
@SuppressWarnings("module") // the module named below is built after this one
module io.gyre.tls {
    requires transitive io.gyre.core;
    requires org.bouncycastle.pkix;
    requires org.bouncycastle.provider;

    exports io.gyre.tls;
    exports io.gyre.tls.spi to
            io.gyre.boringssl;

    uses io.gyre.tls.spi.EngineProvider;
}
