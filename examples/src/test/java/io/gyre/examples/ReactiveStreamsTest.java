package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.http.BodyStream;
import io.gyre.http.BodyWriter;
import java.io.IOException;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.tck.TestEnvironment;
import org.reactivestreams.tck.flow.FlowPublisherVerification;
import org.reactivestreams.tck.flow.FlowSubscriberBlackboxVerification;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

/** Runs the Reactive Streams TCK on a body's publisher, and on the subscriber that makes a body. */
class ReactiveStreamsTest {
    private static final Bytes PIECE = Bytes.copyOf(new byte[40_000]);

    private static TestEnvironment environment() {
        return new TestEnvironment(5000, 30, 10);
    }

    public static final class Publishing extends FlowPublisherVerification<Bytes> {
        public Publishing() {
            super(environment());
        }

        @Override
        public Flow.Publisher<Bytes> createFlowPublisher(long count) {
            var writer = new BodyWriter();
            Thread.startVirtualThread(() -> {
                for (long i = 0; i < count; i++) {
                    if (writer.write(PIECE)
                            .handle((_, failure) -> failure != null)
                            .join()) {
                        return;
                    }
                }
                writer.finish();
            });
            return writer.stream().publisher();
        }

        @Override
        public Flow.Publisher<Bytes> createFailedFlowPublisher() {
            var writer = new BodyWriter();
            writer.fail(new IOException("broken"));
            return writer.stream().publisher();
        }
    }

    public static final class Subscribing extends FlowSubscriberBlackboxVerification<Bytes> {
        public Subscribing() {
            super(environment());
        }

        @Override
        @SuppressWarnings("unchecked")
        public Flow.Subscriber<Bytes> createFlowSubscriber() {
            var subscriber = new AtomicReference<Flow.Subscriber<? super Bytes>>();
            BodyStream.from(subscriber::set).forEach(_ -> {});
            return (Flow.Subscriber<Bytes>) subscriber.get();
        }

        @Override
        public Bytes createElement(int number) {
            return PIECE;
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {Publishing.class, Subscribing.class})
    void everyRequiredRuleHolds(Class<?> verification) {
        var results = new TestListenerAdapter();
        var suite = new TestNG(false);
        suite.setVerbose(0);
        suite.setTestClasses(new Class<?>[] {verification});
        suite.addListener(results);
        suite.run();
        assertThat(results.getFailedTests())
                .extracting(it -> it.getName() + ": " + it.getThrowable())
                .isEmpty();
        assertThat(results.getSkippedTests())
                .extracting(ITestResult::getName)
                .noneMatch(name -> name.startsWith("required"));
        assertThat(results.getPassedTests()).hasSizeGreaterThan(10);
    }
}
