package io.gyre.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.fixtures.Program;
import io.gyre.loop.EventLoopGroup;
import java.io.File;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Does what a new user does: clones, installs and follows the README. It sees only what has been committed. */
class FreshCloneTest {
    private static final String VERSION = System.getProperty("gyre.version");
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @TempDir
    static Path folder;

    private static Path clone;
    private static Path installed;
    private static UserProject project;

    @BeforeAll
    @Timeout(value = 10, unit = MINUTES)
    static void cloneInstallAndBuild() throws Exception {
        Path checkout = Path.of("../..").toRealPath();
        Program.needs(Files.exists(checkout.resolve(".git")), "a git checkout");
        clone = folder.resolve("gyre");
        Program.start("git", "clone", "--quiet", checkout.toString(), clone.toString())
                .finish("");
        var maven = new Maven(folder);
        // The smallest of the unpublished modules stands for them all.
        maven.run(
                clone,
                "-Dquick",
                "-Dmaven.test.skip",
                "-am",
                "-pl",
                "tests/fixtures," + String.join(",", PublicApi.MODULES),
                "install");
        installed = maven.repository.resolve("io/gyre");
        project = new UserProject(folder.resolve("project"), clone, maven);
    }

    @Test
    void onlyThePublishedModulesAreInstalled() {
        assertThat(installed.toFile().list())
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(Stream.of("bom", "parent"), PublicApi.MODULES.stream())
                                .map(module -> "gyre-" + module)
                                .toList());
    }

    @Test
    void everyJarHoldsTheLicense() throws IOException {
        for (String module : PublicApi.MODULES) {
            try (var jar = FileSystems.newFileSystem(artifact(module, "jar"))) {
                assertThat(jar.getPath("META-INF/LICENSE")).hasSameBinaryContentAs(clone.resolve("LICENSE"));
            }
        }
    }

    @Test
    void theBomManagesNothingButGyre() throws IOException {
        String bom = Files.readString(artifact("bom", "pom"));
        assertThat(bom).doesNotContain("<parent>");
        assertThat(Pattern.compile("<dependency>\\s*<groupId>(.*)</groupId>")
                        .matcher(bom)
                        .results()
                        .map(match -> match.group(1)))
                .hasSameSizeAs(PublicApi.MODULES)
                .containsOnly("io.gyre");
    }

    @Test
    void theReadmesDependencyBringsOnlyTheCoreAndTwoLibraries() throws IOException {
        assertThat(project.jars("plain").stream().skip(1))
                .map(jar -> jar.getParent().getParent().getFileName().toString())
                .containsExactlyInAnyOrder("gyre-linux", "gyre-core", "jctools-core-jdk11", "jctools-core", "jspecify");
    }

    @Test
    void everyPublishedModuleResolvesAsANamedModule() throws IOException {
        var finder = ModuleFinder.of(project.jars("modular").toArray(Path[]::new));
        var names = PublicApi.MODULES.stream().map(PublicApi::moduleName).toList();
        var modules = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), names);
        for (String name : names) {
            var descriptor = modules.findModule(name).orElseThrow().reference().descriptor();
            assertThat(descriptor.isAutomatic()).as("%s is automatic", name).isFalse();
            assertThat(descriptor.rawVersion()).hasValue(VERSION);
        }
    }

    @ParameterizedTest(name = "{0}, with native access for {1}")
    @CsvSource({"plain,", "plain, ALL-UNNAMED", "modular,", "modular, io.gyre.linux"})
    void theReadmesServerEchoesOnTheBestTransportThatItMayUseAndPrintsNoWarning(String part, String nativeAccess)
            throws Exception {
        int port = freePort();
        var command = new ArrayList<>(List.of(
                Program.JAVA,
                "-XX:TieredStopAtLevel=1",
                "-Duser.language=en",
                "-Djava.util.logging.SimpleFormatter.format=%4$s %5$s%6$s%n",
                "-D" + UserProject.PORT_PROPERTY + "=" + port));
        if (nativeAccess != null) {
            command.add("--enable-native-access=" + nativeAccess);
        }
        String path = project.jars(part).stream().map(Path::toString).collect(joining(File.pathSeparator));
        command.addAll(
                part.equals("plain") ? List.of("-cp", path, "Echo") : List.of("-p", path, "-m", "echo/echo.Echo"));
        String transport = nativeAccess == null ? "nio" : bestTransport();

        try (var server = new Program(folder, command);
                var client = connect(server, port)) {
            byte[] lines = "hello\nworld\n".getBytes(UTF_8);
            client.setSoTimeout(Program.PATIENCE_SECONDS * 1000);
            client.getOutputStream().write(lines);
            assertThat(client.getInputStream().readNBytes(lines.length)).isEqualTo(lines);
            assertThat(server.output()).doesNotContainIgnoringCase("warning").doesNotContain("SEVERE", "Exception");
            assertThat(server.output().lines().filter(line -> line.contains(" runs on ")))
                    .isNotEmpty()
                    .allMatch(line -> line.contains(" runs on " + transport + " "));
        }
    }

    @Test
    void theReadmesServerEndsWithAnErrorIfItsPortIsTaken() throws Exception {
        String path = project.jars("plain").stream().map(Path::toString).collect(joining(File.pathSeparator));
        try (var taken = new ServerSocket(0);
                var server = new Program(
                        folder,
                        List.of(
                                Program.JAVA,
                                "-D" + UserProject.PORT_PROPERTY + "=" + taken.getLocalPort(),
                                "-cp",
                                path,
                                "Echo"))) {
            assertThat(server.exitCode()).isNotZero();
            assertThat(server.output()).contains("BindException");
        }
    }

    private static Path artifact(String module, String type) {
        return installed.resolve("gyre-" + module, VERSION, "gyre-" + module + "-" + VERSION + "." + type);
    }

    private static String bestTransport() {
        try (var group = new EventLoopGroup(1)) {
            return group.transport();
        }
    }

    private static int freePort() throws IOException {
        try (var socket = new ServerSocket(0)) {
            return socket.getLocalPort();
        }
    }

    /** The server need not say when it listens, so this tries until the test's time is up. */
    private static Socket connect(Program server, int port) throws Exception {
        while (true) {
            try {
                return new Socket(LOOPBACK, port);
            } catch (ConnectException notYet) {
                assertThat(server.isAlive())
                        .as("running, after printing: %s", server.output())
                        .isTrue();
                Thread.sleep(10);
            }
        }
    }
}
