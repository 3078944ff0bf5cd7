package io.gyre.packaging;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A Maven project made from the README. Its part {@code plain} has the README's dependency and server as they are. Its
 * part {@code modular} imports the BOM, depends on every module, and has the server in a named module.
 */
final class UserProject {
    static final String PORT_PROPERTY = "port";

    private final Path folder;
    private final Maven maven;

    UserProject(Path folder, Path checkout, Maven maven) throws Exception {
        this.folder = folder;
        this.maven = maven;
        String readme = Files.readString(checkout.resolve("README.md"));
        String server = find(readme, "```java\\R(.*?)```");
        assertThat(server).contains("(8007)");
        server = server.replace("(8007)", "(Integer.getInteger(\"" + PORT_PROPERTY + "\"))");

        write("pom.xml", parent(Files.readString(checkout.resolve("pom.xml"))));
        write("plain/pom.xml", part("plain", "", find(readme, "```xml\\R(.*?)```")));
        write("plain/src/main/java/Echo.java", server);
        write(
                "modular/pom.xml",
                part(
                        "modular",
                        dependency(
                                "bom",
                                "<version>" + System.getProperty("gyre.version")
                                        + "</version><type>pom</type><scope>import</scope>"),
                        PublicApi.MODULES.stream()
                                .map(module -> dependency(module, ""))
                                .collect(joining())));
        write("modular/src/main/java/module-info.java", "module echo { requires io.gyre.core; }");
        String imports = find(server, "(.*^import [^;]*;)");
        write(
                "modular/src/main/java/echo/Echo.java",
                "package echo; import module java.base; %s class Echo { %s }"
                        .formatted(imports, server.substring(imports.length())));
        maven.run(
                folder,
                "org.apache.maven.plugins:maven-compiler-plugin:compile",
                "org.apache.maven.plugins:maven-jar-plugin:jar");
    }

    /** A part's jar, and then those that Maven found it to need. */
    List<Path> jars(String part) throws IOException {
        Path jar = folder.resolve(part).resolve("target").resolve(part + "-1.jar");
        try (var file = new JarFile(jar.toFile())) {
            String needed = file.getManifest().getMainAttributes().getValue("Class-Path");
            return Stream.concat(
                            Stream.of(jar), Stream.of(needed.split(" ", -1)).map(maven.repository::resolve))
                    .toList();
        }
    }

    /** It uses the versions of plugins that Gyre does, since only those are sure to be at hand. */
    private static String parent(String gyrePom) {
        return """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <groupId>user</groupId><artifactId>parent</artifactId><version>1</version><packaging>pom</packaging>
                  <modules><module>plain</module><module>modular</module></modules>
                  <properties><maven.compiler.release>25</maven.compiler.release></properties>
                  <build>
                    <plugins>
                      <plugin>%s</plugin>
                      <plugin>
                        %s
                        <configuration>
                          <skipIfEmpty>true</skipIfEmpty>
                          <archive>
                            <manifest>
                              <addClasspath>true</addClasspath>
                              <classpathLayoutType>repository</classpathLayoutType>
                            </manifest>
                          </archive>
                        </configuration>
                      </plugin>
                    </plugins>
                  </build>
                </project>
                """.formatted(plugin(gyrePom, "compiler"), plugin(gyrePom, "jar"));
    }

    private static String plugin(String pom, String name) {
        return find(pom, "(<artifactId>maven-" + name + "-plugin</artifactId>\\s*<version>.*?</version>)");
    }

    private static String part(String name, String managed, String dependencies) {
        return """
                <project>
                  <modelVersion>4.0.0</modelVersion>
                  <parent><groupId>user</groupId><artifactId>parent</artifactId><version>1</version></parent>
                  <artifactId>%s</artifactId>
                  <dependencyManagement><dependencies>%s</dependencies></dependencyManagement>
                  <dependencies>%s</dependencies>
                </project>
                """.formatted(name, managed, dependencies);
    }

    private static String dependency(String module, String more) {
        return "<dependency><groupId>io.gyre</groupId><artifactId>gyre-%s</artifactId>%s</dependency>"
                .formatted(module, more);
    }

    private static String find(String text, String regex) {
        var match = Pattern.compile(regex, Pattern.DOTALL | Pattern.MULTILINE).matcher(text);
        assertThat(match.find()).as("a match for %s in %s", regex, text).isTrue();
        return match.group(1);
    }

    private void write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }
}
