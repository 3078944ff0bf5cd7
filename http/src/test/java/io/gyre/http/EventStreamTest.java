package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class EventStreamTest extends OverBothVersions {
    private final AtomicReference<EventStream> events = new AtomicReference<>();

    private HttpServer.Builder streaming() {
        return HttpServer.builder(request -> {
            events.set(EventStream.open(request));
            return events.get().response();
        });
    }

    @Test
    void textStaysTextAndAQuietStreamStaysOpen() {
        run(streaming(), () -> {
            var heard = client.stream(Request.get(url)).join().stream().collect(1000);
            events.get().send("kind", "7", "a\rb\r\n\nevent: forged");
            simulation.advance(Duration.ofSeconds(100));
            assertThatIllegalArgumentException().isThrownBy(() -> events.get().send("a\nb", null, ""));
            events.get().close();
            assertThat(heard.join().text())
                    .isEqualTo(
                            "event: kind\nid: 7\ndata: a\ndata: b\ndata: \ndata: event: forged\n\n" + ":\n".repeat(6));
        });
    }

    @Test
    void itEndsWhenItsClientHasGone() {
        run(streaming(), () -> {
            client.stream(Request.get(url)).join().stream().cancel();
            events.get().ended().join();
            assertThat(events.get().send("late")).isCompletedExceptionally();
        });
    }

    @Test
    void aClientThatFallsFarBehindIsCutOff() {
        run(streaming(), () -> {
            BodyStream unread = client.stream(Request.get(url)).join().stream();
            for (int i = 0; i < 100 && !events.get().ended().isDone(); i++) {
                events.get().send("x".repeat(100_000));
                simulation.runUntilIdle();
            }
            assertThatThrownBy(() -> unread.forEach(_ -> {}).join()).hasCauseInstanceOf(IOException.class);
            events.get().ended().join();
        });
    }
}
