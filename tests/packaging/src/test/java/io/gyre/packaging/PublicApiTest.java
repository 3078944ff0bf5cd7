package io.gyre.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class PublicApiTest {
    private static final PublicApi API = new PublicApi();

    @ParameterizedTest
    @FieldSource("io.gyre.packaging.PublicApi#MODULES")
    void theCompiledApiIsTheOneThatIsCheckedIn(String module) {
        assertThat(PublicApi.file(Path.of("../../api"), module))
                .as("The API of gyre-%s has changed. If that is meant, do ./run api and commit the result", module)
                .hasContent(API.of(module));
    }
}
