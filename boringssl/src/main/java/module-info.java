import org.jspecify.annotations.NullMarked;

/**
 * BoringSSL as Gyre's TLS engine. It has no API: {@code gyre-tls} finds it, and uses it if native access is enabled with
 * {@code --enable-native-access=io.gyre.boringssl}.
 */
@NullMarked
@SuppressWarnings("module") // tcnative's names end in digits
module io.gyre.boringssl {
    requires io.gyre.tls;
    requires io.netty.tcnative.classes.openssl;
    requires io.netty.internal.tcnative.openssl.linux.aarch_64;
    requires io.netty.internal.tcnative.openssl.linux.x86_64;
    requires io.netty.internal.tcnative.openssl.osx.aarch_64;
    requires io.netty.internal.tcnative.openssl.osx.x86_64;
    requires io.netty.internal.tcnative.openssl.windows.x86_64;

    provides io.gyre.tls.spi.EngineProvider with
            io.gyre.boringssl.BoringProvider;
}
