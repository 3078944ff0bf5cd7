package io.gyre.boringssl;

import io.netty.internal.tcnative.Buffer;
import io.netty.internal.tcnative.Library;
import io.netty.internal.tcnative.SSL;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** Loads tcnative's library, once. Its classes are internal, and an application may bring another version of them. */
final class NativeLibrary {
    private static final String SERIES = "2.0.";
    private static final int FIRST_FITTING = 85;
    private static final ClassLoader LOADER = NativeLibrary.class.getClassLoader();

    private static boolean tried;
    private static @Nullable String failure;

    private NativeLibrary() {}

    static synchronized void load() throws IOException {
        if (!tried) {
            tried = true;
            try {
                checkAccess();
                checkVersion();
                link();
            } catch (IOException e) {
                failure = String.valueOf(e.getMessage());
            } catch (Exception | LinkageError e) {
                failure = "tcnative does not load: " + e;
            }
        }
        if (failure != null) {
            throw new IOException(failure);
        }
    }

    private static void checkAccess() throws IOException {
        Module module = NativeLibrary.class.getModule();
        if (!module.isNativeAccessEnabled()) {
            throw new IOException("it needs the JVM option --enable-native-access="
                    + (module.isNamed() ? module.getName() : "ALL-UNNAMED"));
        }
    }

    private static void checkVersion() throws IOException {
        var facts = new Properties();
        try (InputStream in = resource("maven/io.netty/netty-tcnative-classes/pom.properties")) {
            facts.load(in);
        }
        String version = facts.getProperty("version", "");
        if (!version.matches("\\Q" + SERIES + "\\E\\d{1,4}\\..*")
                || Integer.parseInt(version.split("\\.", -1)[2]) < FIRST_FITTING) {
            throw new IOException("it needs tcnative " + SERIES + FIRST_FITTING + " or a later " + SERIES
                    + "x, but the version is " + version);
        }
    }

    private static void link() throws Exception {
        try {
            // A second copy of the library would take over the native methods, and crash on the first one's pointers.
            // This class loads one whatever is there, so in a program that has it, it goes first.
            Class.forName("io.netty.handler.ssl.OpenSsl", true, LOADER);
        } catch (ClassNotFoundException | LinkageError usual) {
            // Nothing else will load it.
        }
        if (!isLinked()) {
            unpackAndLoad();
        }
        Library.initialize("provided", null);
        if (!SSL.versionString().contains("BoringSSL")) {
            throw new IOException("the tcnative that is loaded is for " + SSL.versionString());
        }
    }

    /** The other classes call the library as they initialise, so a look at those would break them for good. */
    private static boolean isLinked() {
        try {
            return Buffer.size(ByteBuffer.allocateDirect(1)) == 1;
        } catch (UnsatisfiedLinkError e) {
            return false;
        }
    }

    @SuppressWarnings("restricted") // checkAccess has come first
    private static void unpackAndLoad() throws IOException {
        String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String arch = System.getProperty("os.arch").replace("amd64", "x86_64").replace("aarch64", "aarch_64");
        String name = os.startsWith("mac")
                ? "libnetty_tcnative_osx_" + arch + ".jnilib"
                : os.startsWith("windows")
                        ? "netty_tcnative_windows_" + arch + ".dll"
                        : "libnetty_tcnative_" + os + "_" + arch + ".so";
        try (InputStream in = resource("native/" + name)) {
            // The library reads its own name, and no other user can write to this folder.
            Path folder = Files.createTempDirectory("gyre").toAbsolutePath();
            Path file = folder.resolve(name);
            try {
                Files.copy(in, file);
                System.load(file.toString());
            } finally {
                // Windows keeps a library that is loaded.
                var _ = file.toFile().delete() && folder.toFile().delete();
            }
        } catch (FileSystemException e) {
            throw new IOException("its library cannot be unpacked to java.io.tmpdir: " + e, e);
        }
    }

    private static InputStream resource(String name) throws IOException {
        InputStream in = LOADER.getResourceAsStream("META-INF/" + name);
        if (in == null) {
            throw new IOException("tcnative's META-INF/" + name + " is not there");
        }
        return in;
    }
}
