package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class RequestValuesTest {
    @Test
    void pathsAndQueriesAreDecodedOnce() {
        Request request = Request.get("/caf%C3%A9/a+b%2541?x=1&y=a+b%26&x=&z&e=%C3%A9=?");
        assertThat(request.path()).isEqualTo("/caf\u00e9/a+b%41");
        assertThat(request.parameters())
                .isEqualTo(Map.of(
                        "x", List.of("1", ""), "y", List.of("a b&"), "z", List.of(""), "e", List.of("\u00e9=?")));
        for (String bad : List.of("/%", "/%4", "/%zz", "/%-0", "/%+1", "/%ff", "/%c0%af", "/%00", "/..", "/a/%2e./b")) {
            assertThatThrownBy(Request.get(bad)::path, bad).isInstanceOf(HttpException.class);
        }
        for (String bad : List.of("/?a=%", "/?a=%-0", "/?a=%+1", "/?a=%ff")) {
            assertThatThrownBy(() -> Request.get(bad).parameter("a"), bad).isInstanceOf(HttpException.class);
            assertThat(Request.get(bad + "&%=1&b=2").parameters()).containsOnlyKeys("b");
        }
    }

    @Test
    void hasPathIsTrueOnlyForWhatPathReturns() {
        List<String> parts = List.of("", "/", "a", "$", ".", "..", "?", "%", "%61", "%3F", "%2e", "\\", "\u00e9");
        List<String> paths = parts.stream()
                .flatMap(first -> parts.stream().map(second -> "/" + first + second))
                .toList();
        for (String target : paths) {
            for (Request request : List.of(Request.get(target), Request.get("http://h" + target))) {
                String decoded = orIfRefused(request::path, null);
                for (String path : paths) {
                    assertThat(orIfRefused(() -> request.hasPath(path), false))
                            .as("%s has the path %s", target, path)
                            .isEqualTo(path.equals(decoded));
                }
            }
        }
    }

    @Test
    void noSetterTakesTextThatCouldSplitALine() {
        // The last two become CR and LF if they are cut to a byte.
        for (String bad : List.of("a\rb", "a\nb", "a\0b", "a\u010db", "a\u010ab")) {
            assertThatIllegalArgumentException().isThrownBy(() -> Response.ok().header("x", bad));
            assertThatIllegalArgumentException().isThrownBy(() -> Response.ok().header(bad, "x"));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Request.get("/").header("x", bad));
            assertThatIllegalArgumentException().isThrownBy(() -> Request.of(bad, "/"));
        }
        for (String bad : List.of("/a\rb", "/a\nb", "/a\0b", "/a b")) {
            assertThatIllegalArgumentException().isThrownBy(() -> Request.get(bad));
        }
        assertThat(Request.get("/\u010a").target()).isEqualTo("/%C4%8A");
        assertThatIllegalArgumentException().isThrownBy(() -> Headers.of("a: b", "c"));
        assertThatIllegalArgumentException().isThrownBy(() -> Response.of(1000));
        assertThatIllegalArgumentException().isThrownBy(() -> Response.of(204).body("x"));
    }

    @Test
    void headersIgnoreCaseAndAProxyDropsThoseForOneHop() {
        var headers = Headers.of("A", "b: c", "Connection", "X-Hop", "x-hop", "1", "a", "2", "TE", "trailers");
        assertThat(headers.all("a")).containsExactly("b: c", "2");
        assertThat(headers.get("A: b")).isNull();
        assertThat(headers.endToEnd()).isEqualTo(Headers.of("A", "b: c", "a", "2"));
        assertThat(headers.endToEnd().without("a")).isEqualTo(Headers.NONE);
    }

    private static <T> T orIfRefused(Supplier<T> value, T otherwise) {
        try {
            return value.get();
        } catch (HttpException refused) {
            return otherwise;
        }
    }
}
