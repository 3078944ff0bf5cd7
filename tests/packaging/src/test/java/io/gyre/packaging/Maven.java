package io.gyre.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.fixtures.Program;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Maven with a local repository of its own, which it fills from that of the running build and never from the network.
 */
final class Maven {
    private static final int PATIENCE_SECONDS = 240;

    final Path repository;
    private final Path settings;

    Maven(Path folder) throws IOException {
        repository = folder.resolve("repository");
        settings = Files.writeString(folder.resolve("settings.xml"), """
                <settings>
                  <mirrors>
                    <mirror><id>outer</id><mirrorOf>*</mirrorOf><url>%s</url></mirror>
                  </mirrors>
                </settings>
                """.formatted(
                        Path.of(System.getProperty("maven.repository")).toUri()));
    }

    void run(Path project, String... arguments) throws Exception {
        String script = File.separatorChar == '/' ? "mvn" : "mvn.cmd";
        var builder = new ProcessBuilder(
                        Path.of(System.getProperty("maven.home"), "bin", script).toString())
                .directory(project.toFile());
        builder.command()
                .addAll(List.of(
                        "-B",
                        "-q",
                        "--lax-checksums",
                        "-s",
                        settings.toString(),
                        "-gs",
                        settings.toString(),
                        "-Dmaven.repo.local=" + repository));
        builder.command().addAll(List.of(arguments));
        builder.environment().keySet().removeIf(name -> name.startsWith("MAVEN_"));
        builder.environment().put("MAVEN_SKIP_RC", "true");
        builder.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        try (var maven = new Program(builder)) {
            assertThat(maven.exitCode(PATIENCE_SECONDS)).as(maven::output).isZero();
        }
    }
}
