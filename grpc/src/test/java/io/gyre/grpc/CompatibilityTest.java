package io.gyre.grpc;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.grpc.internal.channel.Compatibility;
import java.io.IOException;
import java.io.InputStream;
import org.junit.jupiter.api.Test;

class CompatibilityTest {
    @Test
    void aGrpcJavaThatLacksPartOfTheTransportInterfaceIsRefusedWithTheCure() throws Exception {
        Compatibility.check();
        var check = new Without("io.grpc.internal.DisconnectError")
                .loadClass(Compatibility.class.getName())
                .getMethod("check");
        assertThatThrownBy(() -> check.invoke(null))
                .cause()
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("use grpc-api and grpc-core 1.");
    }

    /** Loads the check anew, where a class is missing. */
    private static final class Without extends ClassLoader {
        private final String missing;

        Without(String missing) {
            super(Compatibility.class.getClassLoader());
            this.missing = missing;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.equals(missing)) {
                throw new ClassNotFoundException(name);
            }
            if (!name.equals(Compatibility.class.getName())) {
                return super.loadClass(name, resolve);
            }
            try (InputStream in = Compatibility.class.getResourceAsStream("Compatibility.class")) {
                byte[] code = in.readAllBytes();
                return defineClass(name, code, 0, code.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }
}
