package io.gyre.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.commons.support.ReflectionSupport;

/** Compiles every Java block of the manual, runs those that are tests, and follows every link. */
class ManualTest {
    private static final Path ROOT = Path.of("..");
    private static final Pattern BLOCK = Pattern.compile("(?ms)^```java\n(.*?)^```$");
    private static final Pattern DECLARATION = Pattern.compile("(@Test|static|record|final class|abstract class)\\b");
    private static final Pattern LINK = Pattern.compile("]\\(([^)#]*)(?:#([^)]+))?\\)");

    private static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
            return Stream.concat(
                            Stream.of(ROOT.resolve("README.md")),
                            docs.filter(page -> page.toString().endsWith(".md")))
                    .toList();
        }
    }

    /** A page becomes a class. Its declarations are members, and each block of statements is a method. */
    private static String sourceOf(Path page, String name) throws IOException {
        List<String> blocks = BLOCK.matcher(Files.readString(page))
                .results()
                .map(block -> block.group(1))
                .toList();
        if (blocks.size() == 1 && blocks.getFirst().startsWith("import ")) {
            return blocks.getFirst();
        }
        String members = IntStream.range(0, blocks.size())
                .mapToObj(i -> DECLARATION.matcher(blocks.get(i)).lookingAt()
                        ? blocks.get(i)
                        : "void block" + i + "() throws Exception {\n" + blocks.get(i) + "}\n")
                .collect(Collectors.joining());
        try (InputStream context = ManualTest.class.getResourceAsStream("manual-context.txt")) {
            return new String(context.readAllBytes(), UTF_8)
                    .replace("$PAGE", name)
                    .replace("$SNIPPETS", members);
        }
    }

    private static String nameOf(Path page) {
        return "Page_" + page.getFileName().toString().replaceAll("\\W", "_");
    }

    @TestFactory
    List<DynamicTest> everySnippetCompilesAndItsTestsPass(@TempDir Path folder) throws Exception {
        List<String> arguments = new ArrayList<>(
                List.of("-proc:none", "-d", folder.toString(), "-cp", System.getProperty("java.class.path")));
        for (Path page : pages()) {
            arguments.add(Files.writeString(folder.resolve(nameOf(page) + ".java"), sourceOf(page, nameOf(page)))
                    .toString());
        }
        var errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, errors, errors, arguments.toArray(String[]::new));
        assertThat(status).as(errors.toString(UTF_8)).isZero();

        var loader = new URLClassLoader(
                new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
        List<DynamicTest> tests = new ArrayList<>();
        for (Path page : pages()) {
            if (Files.readString(page).contains("@Test")) {
                Class<?> type = loader.loadClass("io.gyre.examples." + nameOf(page));
                Stream.of(type.getDeclaredMethods())
                        .filter(method -> method.isAnnotationPresent(Test.class))
                        .forEach(method -> tests.add(DynamicTest.dynamicTest(
                                method.getName(),
                                () -> ReflectionSupport.invokeMethod(method, ReflectionSupport.newInstance(type)))));
            }
        }
        assertThat(tests).isNotEmpty();
        return tests;
    }

    @Test
    void noSnippetDropsTheFutureThatWouldTellOfAFailedBindOrConnect() throws IOException {
        for (Path page : pages()) {
            assertThat(Files.readString(page))
                    .as("%s", page)
                    .doesNotContainPattern("\\.(bind|connect)\\([^()]*\\d\\);");
        }
    }

    @Test
    void everyLinkLeadsToAFileAndAHeadingThatExist() throws IOException {
        for (Path page : pages()) {
            for (MatchResult link : LINK.matcher(
                            BLOCK.matcher(Files.readString(page)).replaceAll(""))
                    .results()
                    .toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                assertThat(target).as("%s in %s", link.group(), page).exists();
                if (link.group(2) != null) {
                    assertThat(anchorsOf(target))
                            .as("%s in %s", link.group(), page)
                            .contains(link.group(2));
                }
            }
        }
    }

    private static List<String> anchorsOf(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.startsWith("#"))
                .map(line -> line.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .strip()
                        .replace(' ', '-'))
                .toList();
    }
}
