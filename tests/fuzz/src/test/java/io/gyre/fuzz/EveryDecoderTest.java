package io.gyre.fuzz;

import java.util.function.BiPredicate;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.statistics.Statistics;
import net.jqwik.api.statistics.StatisticsReport;
import net.jqwik.api.statistics.StatisticsReport.StatisticsReportMode;

class EveryDecoderTest {
    private static final BiPredicate<String, byte[]> PROPERTY = CountingLoader.loadProperty();

    @Property(seed = "1", tries = 4000)
    @StatisticsReport(StatisticsReportMode.OFF)
    void anyInputGivesOneVerdictAtEverySplitInBoundedMemoryAndLinearTime(
            @ForAll("names") String decoder, @ForAll("tapes") byte[] tape) {
        boolean hadMessages = PROPERTY.test(decoder, tape);
        // Input that is always refused at its first byte would prove little.
        Statistics.label(decoder)
                .collect(hadMessages)
                .coverage(cases -> cases.check(true).percentage(share -> share > 10));
    }

    @Provide
    Arbitrary<String> names() {
        return Arbitraries.of(Decoders.BY_NAME.keySet());
    }

    @Provide
    Arbitrary<byte[]> tapes() {
        return Arbitraries.bytes()
                .withDistribution(RandomDistribution.uniform())
                .array(byte[].class)
                .ofMaxSize(120)
                .withSizeDistribution(RandomDistribution.uniform());
    }
}
