package io.gyre.http;

import static io.gyre.http.Visitor.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gyre.http.internal.client.Origin;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.Target;
import io.gyre.testkit.Simulation;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How URLs are taken apart. Nothing here connects to one. */
class UrlTest {
    @ParameterizedTest
    @CsvSource(textBlock = """
            http://h,                 false, h,      80,    /
            http://h:,                false, h,      80,    /
            http://h?a=/b,            false, h,      80,    /?a=/b
            http://h#/@g,             false, h,      80,    /
            HTTPS://H/A?B,            true,  h,      443,   /A?B
            wss://h:65535//g@f,       true,  h,      65535, //g@f
            ws://[::1],               false, [::1],  80,    /
            http://[::A]:08/http://g, false, [::a],  8,     /http://g
            http://h/\u00e9,          false, h,      80,    /%C3%A9
            """)
    void aUrlIsAnOriginAndATarget(String text, boolean secure, String host, int port, String target) {
        Request request = Request.get(text);
        Target.Absolute url = Origin.urlOf(request);
        assertThat(Origin.of(url))
                .extracting(Origin::secure, Origin::host, Origin::port)
                .containsExactly(secure, host, port);
        assertThat(Messages.forWire(request, url.rest(), url.hostField()).target())
                .isEqualTo(target);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "://h",
                "http:/h",
                "http://",
                "http:///a",
                "http://?a",
                "http://:1",
                "http://user@h",
                "http://h:1@g",
                "http://h\\g",
                "http://h:1:2",
                "http://h:+1",
                "http://h:x",
                "http://h:4294967376",
                "http://::1",
                "http://[]",
                "http://[::1",
                "http://[::1]1",
                "http://[::1]]",
                "http://h[::1]",
                "a?http://h",
                // Letters that case folding turns into ASCII.
                "http\u017f://h",
                "\u212a://h"
            })
    void whatIsNotAUrlWithAHostAndAPortIsRefused(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> Origin.of(Origin.urlOf(Request.get(text))));
    }

    @Test
    void aReceivedUrlOutsideAsciiIsEncodedOnce() {
        Simulation.run(1, simulation -> {
            List<String> targets = new ArrayList<>();
            new Visitor(simulation, request -> {
                        targets.add(
                                Messages.forWire(request, Origin.urlOf(request).rest(), Headers.NONE)
                                        .target());
                        return Response.ok();
                    })
                    .send(get("http://h/?\303\251"), get("http://h?\303\251"))
                    .gets("200", "200");
            assertThat(targets).containsExactly("/?%C3%A9", "/?%C3%A9");
        });
    }

    @Test
    void aFragmentInATargetIsRefusedByWhateverReadsThatPart() {
        Simulation.run(1, simulation -> {
            new Visitor(simulation, Visitor::describe)
                    .send(get("/a#b"), get("/%61#"), get("http://h/a#b"), get("/a%23b"))
                    .gets("400", "400", "400", "200 /a#b");
            new Visitor(simulation, request -> Visitor.say("" + request.hasPath("/a#b")))
                    .send(get("/a#b"), get("/a%23b"))
                    .gets("200 false", "200 true");
            new Visitor(simulation, request -> Visitor.say(request.parameter("x")))
                    .send(get("/?x=1#b"), get("/#?x=1"), get("/?x=%23"))
                    .gets("400", "400", "200 #");
        });
    }
}
