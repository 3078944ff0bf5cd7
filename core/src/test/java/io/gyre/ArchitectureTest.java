package io.gyre;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Who may touch whom. */
class ArchitectureTest {
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.gyre");

    /** Every package may use the API that it implements, the bridge, the log and {@code spi.loop}. */
    @ParameterizedTest
    @CsvSource(delimiter = ':', textBlock = """
            buffer: spi.memory spi.transport
            spi.memory:
            spi.transport:
            spi.stream: spi.memory spi.transport
            spi.loop: spi.transport
            internal:
            internal.log:
            internal.nio: spi.transport
            internal.loop: spi.memory spi.transport
            loop: spi.memory spi.transport internal.loop internal.nio
            internal.socket: spi.memory spi.transport spi.stream internal.loop
            internal.pipeline: spi.memory spi.transport spi.stream internal.loop
            internal.offload: spi.memory spi.transport internal.loop internal.pipeline
            internal.broadcast: internal.loop internal.pipeline
            internal.connect: spi.transport spi.stream internal.loop internal.pipeline internal.socket
            internal.server: spi.transport spi.stream internal.loop internal.pipeline internal.socket internal.connect
            channel: spi.memory spi.transport spi.stream internal.loop internal.pipeline \
            internal.offload internal.broadcast internal.connect internal.server
            codec:
            compression: spi.memory
            stage: spi.stream internal.pipeline
            client: internal.loop internal.connect
            udp: spi.transport internal.loop internal.connect
            stats: spi.memory spi.transport internal.loop
            """)
    void aPackageUsesOnlyTheInternalsThatItsPlaceAllows(String name, String allowed) {
        var used = new TreeSet<String>();
        CORE.that(JavaClass.Predicates.resideInAPackage("io.gyre." + name))
                .forEach(type -> type.getDirectDependenciesFromSelf()
                        .forEach(dependency ->
                                used.add(dependency.getTargetClass().getPackageName())));
        assertThat(used).isNotEmpty();
        assertThat(used.stream()
                        .filter(other -> other.matches("io\\.gyre\\.(spi|internal)\\..*"))
                        .map(other -> other.substring("io.gyre.".length())))
                .isSubsetOf((name + " internal.log spi.loop " + allowed).split(" ", -1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ':', textBlock = """
            Lifecycle:
            ReadGate:
            CloseRecord:
            CommandQueue:
            MemoryAccount:
            SegmentQueue:
            WriteQueue: SegmentQueue
            SocketIo: SegmentQueue
            Pipeline: ReadGate ChannelCore
            ChannelWriter: WriteQueue SegmentQueue CommandQueue Lifecycle Pipeline ChannelCore
            OffloadLimiter: Pipeline ChannelCore
            """)
    void aPartOfAChannelCallsOnlyTheOthersThatItNeeds(String part, String allowed) {
        var parts = Set.of(
                "Lifecycle",
                "ReadGate",
                "CloseRecord",
                "CommandQueue",
                "MemoryAccount",
                "SegmentQueue",
                "WriteQueue",
                "SocketIo",
                "Pipeline",
                "ChannelWriter",
                "OffloadLimiter",
                "ChannelCore");
        var types = CORE.stream().filter(type -> outermost(type).equals(part)).toList();
        assertThat(types).isNotEmpty();
        assertThat(types.stream()
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .map(access -> outermost(access.getTargetOwner()))
                        .filter(parts::contains))
                .isSubsetOf((part + " " + allowed).split(" ", -1));
    }

    @Test
    void onlyTheCoreChangesTheLifecycle() {
        noClasses()
                .that()
                .doNotHaveSimpleName("ChannelCore")
                .and()
                .haveNameNotMatching(".*\\.Lifecycle.*")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(".*Lifecycle\\$Trigger")
                .check(CORE);
    }

    @Test
    void thePartsOfAChannelKeepTheirFieldsToThemselves() {
        fields().that()
                .areDeclaredInClassesThat()
                .resideInAnyPackage("..internal.pipeline", "..internal.socket", "..spi.stream")
                .and()
                .areDeclaredInClassesThat()
                .areTopLevelClasses()
                .and()
                .areNotStatic()
                .should()
                .bePrivate()
                .check(CORE);
    }

    @Test
    void theChannelPackageHasOnlyPublicTypes() {
        classes()
                .that()
                .resideInAPackage("io.gyre.channel")
                .and()
                .areTopLevelClasses()
                .should()
                .bePublic()
                .check(CORE);
    }

    private static String outermost(JavaClass type) {
        return type.getName().replaceAll(".*\\.|\\$.*", "");
    }
}
