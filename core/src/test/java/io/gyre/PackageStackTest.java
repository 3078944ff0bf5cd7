package io.gyre;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PackageStackTest {
    private static final String[] BOTTOM_UP = Stream.of(
                    "memory",
                    "buffer",
                    "transport",
                    "reactor",
                    "loop",
                    "channel",
                    "codec",
                    "udp",
                    "client",
                    "stage",
                    "stats")
            .map(name -> "io.gyre." + name + "..")
            .toArray(String[]::new);
    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.gyre");

    @Test
    void noPackageUsesOneAboveIt() {
        for (int above = 1; above < BOTTOM_UP.length; above++) {
            noClasses()
                    .that()
                    .resideInAPackage(BOTTOM_UP[above - 1])
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(Arrays.copyOfRange(BOTTOM_UP, above, BOTTOM_UP.length))
                    .check(CORE);
        }
    }

    @Test
    void everyClassHasAPlaceInTheStack() {
        classes().should().resideInAnyPackage(BOTTOM_UP).check(CORE);
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("io.gyre.(**)").should().beFreeOfCycles().check(CORE);
    }
}
