package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class FormsTest {
    private static final String FIELD = "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n";

    private static Request parts(String body) {
        return Request.post("/")
                .header("content-type", "Multipart/Form-Data; Boundary=\"b\"")
                .body(body);
    }

    private static List<String> read(Multipart form) throws IOException {
        List<String> found = new ArrayList<>();
        for (Multipart.Part part; (part = form.next()) != null; ) {
            found.add(part.name() + "|" + part.filename() + "|" + part.text());
        }
        return found;
    }

    private static void assertStatus(int status, ThrowingCallable code) {
        assertThatThrownBy(code)
                .isInstanceOfSatisfying(
                        HttpException.class, e -> assertThat(e.status()).isEqualTo(status));
    }

    @Test
    void aFormSurvivesItsEncoding() {
        assertThat(Request.post("/").form(Map.of("a b", "é&=+%")).form()).isEqualTo(Map.of("a b", List.of("é&=+%")));
        assertStatus(415, () -> Request.post("/").body("a=1").form());
        assertStatus(
                413,
                () -> Request.post("/").form(Map.of()).body("a&".repeat(10_001)).form());
    }

    @Test
    void partsAreTheSameHoweverTheBodyIsSplit() throws IOException {
        Bytes body = Bytes.of("preamble\r\n" + FIELD + "x\r\n-\r\n--\r\n"
                + FIELD.replace("\"a\"", "f; filename=\"C:\\a\\..\\é.txt\"") + "\r\n--b--\r\nepilogue");
        for (int size = 1; size <= body.size(); size++) {
            var writer = new BodyWriter();
            for (int at = 0; at < body.size(); at += size) {
                writer.write(body.slice(at, Math.min(at + size, body.size())));
            }
            writer.finish();
            assertThat(read(Multipart.of(parts("").body(writer.stream()))))
                    .containsExactly("a|null|x\r\n-\r\n--", "f|é.txt|");
        }
    }

    @Test
    void whatIsMalformedOrPastALimitIsRefused() {
        String whole = (FIELD + "x\r\n").repeat(3) + "--b--";
        for (int length = 0; length < whole.length(); length++) {
            Request cut = parts(whole.substring(0, length));
            assertStatus(400, () -> read(Multipart.of(cut)));
        }
        assertStatus(400, () -> read(Multipart.of(parts("--b\r\nno colon\r\n\r\n\r\n--b--"))));
        assertStatus(413, () -> read(Multipart.of(parts(whole)).maxParts(2)));
        assertStatus(413, () -> read(Multipart.of(parts(whole)).maxBytes(20)));
        assertStatus(413, () -> read(Multipart.of(parts("--b\r\n" + "a: b\r\n".repeat(5000)))));
        assertStatus(
                413, () -> Multipart.of(parts(FIELD + "xx\r\n--b--")).next().bytes(1));
        assertStatus(415, () -> Multipart.of(Request.post("/")));
    }

    @Test
    void aLongPartIsNotCollectedWhileMemoryIsShort() throws IOException {
        Request upload = parts(FIELD + "x".repeat(100_000) + "\r\n--b--");
        long before = MemoryBudget.SHARED.totalBytes();
        long half = MemoryBudget.SHARED.eighths(4);
        MemoryBudget.SHARED.charge(half);
        try {
            assertStatus(503, () -> read(Multipart.of(upload)));
            assertThat(read(Multipart.of(parts(FIELD + "x\r\n--b--")))).hasSize(1);
        } finally {
            MemoryBudget.SHARED.charge(-half);
        }
        assertThat(read(Multipart.of(upload))).hasSize(1);
        assertThat(MemoryBudget.SHARED.totalBytes()).isLessThanOrEqualTo(before);
    }

    @Test
    void cookiesAreReadFromEveryFieldAndCannotAddAttributes() {
        assertThat(Request.get("/")
                        .header("cookie", "a=1; junk;b=x=y")
                        .header("Cookie", "a=2; c=")
                        .cookies())
                .isEqualTo(Map.of("a", "1", "b", "x=y", "c", ""));
        assertThat(Response.ok()
                        .cookie(Cookie.of("__Host-id", "7").maxAge(Duration.ofMinutes(1)))
                        .header("set-cookie"))
                .isEqualTo("__Host-id=7; Path=/; HttpOnly; SameSite=Lax; Secure; Max-Age=60");
        assertThatIllegalArgumentException().isThrownBy(() -> Cookie.of("a", "1; Domain=evil"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cookie.of("a", "1").path("/; Secure"));
    }

    @Test
    void anyCookieLinesReadAsSplittingThemWould() {
        var random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            Request request = Request.get("/");
            Map<String, String> expected = new LinkedHashMap<>();
            for (int lines = random.nextInt(3); lines > 0; lines--) {
                String line = random.ints(random.nextInt(24), 0, 8)
                        .mapToObj(at -> "aab\u00e9=; \t".substring(at, at + 1))
                        .collect(Collectors.joining());
                request = request.header("cookie", line).header("other", "z=1");
                Stream.of(line.split(";"))
                        .map(pair -> pair.split("=", 2))
                        .filter(pair -> pair.length == 2 && !pair[0].isBlank())
                        .forEach(pair -> expected.putIfAbsent(pair[0].trim(), pair[1].trim()));
            }
            assertThat(request.cookies()).containsExactlyEntriesOf(expected);
            for (String name : List.of("a", "ab", "\u00e9", "z", "")) {
                assertThat(request.cookie(name)).isEqualTo(expected.get(name));
            }
        }
    }
}
