package io.gyre.linux;

import java.io.IOException;

/** What must hold before any other class of this module is loaded, since they make restricted calls as they load. */
final class Platform {
    static final boolean X86_64 = System.getProperty("os.arch", "").matches("amd64|x86_64");

    private Platform() {}

    static void check() throws IOException {
        String system = System.getProperty("os.name", "");
        String processor = System.getProperty("os.arch", "");
        if (!system.equals("Linux") || !(X86_64 || processor.equals("aarch64"))) {
            throw new IOException("it needs Linux on x86-64 or aarch64, and this is " + system + " on " + processor);
        }
        Module module = Platform.class.getModule();
        if (!module.isNativeAccessEnabled()) {
            throw new IOException("it needs the JVM option --enable-native-access="
                    + (module.isNamed() ? module.getName() : "ALL-UNNAMED"));
        }
    }
}
