package io.gyre.contract.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the compiler on mistakes, each beside a twin that differs only in being right. */
class PipelinesAreTypedTest {
    private static final String PROGRAM = """
            import io.gyre.buffer.*;
            import io.gyre.channel.*;
            import io.gyre.codec.*;

            class Program {
                ServerBootstrap server;
                Bootstrap client;
                ChannelHandler<String, String> text;
                ChannelHandler<Bytes, Bytes> binary;
                ChannelHandler<String, Bytes> mixed;
                Stage<String, String, String, String> filter;

                void run() {
                    STATEMENT
                }
            }
            """;

    @TempDir
    Path classes;

    @Test
    void aHandlerMustReadAndWriteWhatTheCodecDoes() throws Exception {
        assertOnlyFirstCompiles("server.pipeline(p -> p.add(Codecs.lines()).handle(%s));", "text", "binary", "mixed");
    }

    @Test
    void aHandlerCannotWriteAnotherType() throws Exception {
        assertOnlyFirstCompiles(
                "server.pipeline(p -> p.add(Codecs.lines()).handle((c, line) -> c.write(%s)));", "line", "42");
        assertOnlyFirstCompiles("server.pipeline(p -> p.handle((c, in) -> c.write(%s)));", "in", "\"text\"");
    }

    @Test
    void stagesMustFit() throws Exception {
        assertOnlyFirstCompiles(
                "server.pipeline(p -> p%s.handle(text));",
                ".add(Codecs.lines()).add(filter)",
                ".add(filter)",
                ".add(Codecs.lengthPrefixed()).add(filter)",
                ".add(Codecs.lines()).add(Codecs.lines())");
    }

    @Test
    void aPipelineMustEndWithAHandler() throws Exception {
        assertOnlyFirstCompiles(
                "server.pipeline(p -> p.add(Codecs.lines())%s);", ".handle(text)", "", ".handle(text).add(filter)");
    }

    @Test
    void connectAndUpgradeYieldChannelsOfTheHandlersType() throws Exception {
        assertOnlyFirstCompiles(
                "client.pipeline(p -> p.add(Codecs.lines()).handle(text)).connect(null).join()"
                        + ".upgrade(p -> p.add(Codecs.lengthPrefixed()).handle(binary)).write(%s);",
                "Bytes.EMPTY", "\"text\"");
        assertOnlyFirstCompiles(
                "client.pipeline(p -> p.add(Codecs.lines()).handle(text)).connect(null).join().write(%s);",
                "\"text\"", "Bytes.EMPTY");
    }

    private void assertOnlyFirstCompiles(String statement, String right, String... mistakes) throws Exception {
        assertThat(errors(statement.formatted(right))).isEmpty();
        for (String mistake : mistakes) {
            assertThat(errors(statement.formatted(mistake)))
                    .as(statement.formatted(mistake))
                    .isNotEmpty()
                    .allMatch(error -> error.getCode().matches(".*(cant\\.apply|prob\\.found|cant\\.resolve).*"));
        }
    }

    private List<Diagnostic<? extends JavaFileObject>> errors(String statement) throws Exception {
        var gyre = Path.of(Channel.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        var source = SimpleJavaFileObject.forSource(
                URI.create("string:///Program.java"), PROGRAM.replace("STATEMENT", statement));
        var options = List.of("-proc:none", "-cp", gyre.toString(), "-d", classes.toString());
        var diagnostics = new DiagnosticCollector<JavaFileObject>();
        ToolProvider.getSystemJavaCompiler()
                .getTask(null, null, diagnostics, options, null, List.of(source))
                .call();
        return diagnostics.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                .toList();
    }
}
