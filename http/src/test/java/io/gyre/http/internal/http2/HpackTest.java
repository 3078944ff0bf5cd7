package io.gyre.http.internal.http2;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.http.Headers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HpackTest {
    @Test
    void theRequestsOfRfc7541AreDecoded() {
        var decoder = new HpackDecoder(4096);
        assertThat(decode(decoder, HexFormat.of().parseHex("828684418cf1e3c2e5f23a6ba0ab90f4ff")))
                .containsExactly(":method: GET", ":scheme: http", ":path: /", ":authority: www.example.com");
        assertThat(decode(decoder, HexFormat.of().parseHex("828684be5886a8eb10649cbf")))
                .endsWith(":authority: www.example.com", "cache-control: no-cache");
        assertThat(decode(decoder, HexFormat.of().parseHex("828785bf408825a849e95ba97d7f8925a849e95bb8e8b4bf")))
                .endsWith(":path: /index.html", ":authority: www.example.com", "custom-key: custom-value");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "80",
                "be",
                "ff",
                "ffffffffff7f",
                "3fe21f",
                "8220",
                "0001",
                "000161",
                "00016181ff",
                "0001618100",
                "00016184ffffffff"
            })
    void aBadBlockIsAnErrorOfTheConnection(String hex) {
        assertThatThrownBy(() -> decode(new HpackDecoder(4096), HexFormat.of().parseHex(hex)))
                .isInstanceOfSatisfying(
                        ProtocolError.class, error -> assertThat(error.code).isEqualTo(ErrorCode.COMPRESSION_ERROR));
    }

    @Test
    void anyBytesSurviveHuffmansCode() {
        var random = new SplittableRandom(1);
        for (int size = 0; size < 600; size++) {
            byte[] text = new byte[size];
            random.nextBytes(text);
            var out = new Buffer();
            Huffman.encode(text, 0, size, out);
            assertThat(out.size()).isEqualTo(Huffman.encodedSize(text, 0, size));
            byte[] codes = out.readBytes(out.size()).toArray();
            byte[] back = new byte[Huffman.maxDecodedSize(codes.length)];
            assertThat(Arrays.copyOf(back, Huffman.decode(codes, 0, codes.length, back, 0)))
                    .isEqualTo(text);
        }
    }

    @Test
    void theTablesStayInStepWhileFieldsAreEvictedAndTheLimitChanges() {
        var random = new SplittableRandom(1);
        var encoder = new HpackEncoder();
        var decoder = new HpackDecoder(4096);
        for (int block = 0; block < 5000; block++) {
            if (random.nextInt(50) == 0) {
                encoder.limitTable(random.nextInt(6000));
            }
            List<String> fields = new ArrayList<>();
            Headers headers = Headers.NONE;
            for (int i = random.nextInt(8); i > 0; i--) {
                String name = List.of("Accept", "x-a", "X-B", "cookie", "etag").get(random.nextInt(5));
                String value = ("v\u00e9" + random.nextInt(8)).repeat(1 << random.nextInt(10));
                headers = headers.with(name, value);
                fields.add(name.toLowerCase(Locale.ROOT) + ": " + value);
            }
            assertThat(decode(decoder, encode(encoder, headers))).isEqualTo(fields);
        }
    }

    @Test
    void aFieldThatRecursTakesOneByteUnlessItCouldBeGuessed() {
        var encoder = new HpackEncoder();
        for (String name : List.of("server", "authorization", "cookie")) {
            byte[] first = encode(encoder, Headers.of(name, "a=1234"));
            assertThat(encode(encoder, Headers.of(name, "a=1234"))).hasSize(name.equals("server") ? 1 : first.length);
        }
    }

    private static byte[] encode(HpackEncoder encoder, Headers headers) {
        var out = new Buffer();
        encoder.beginBlock(out);
        encoder.write(headers, out);
        return out.readBytes(out.size()).toArray();
    }

    private static List<String> decode(HpackDecoder decoder, byte[] block) {
        List<String> fields = new ArrayList<>();
        decoder.decode(block, field -> fields.add(field.name() + ": " + field.value()));
        return fields;
    }
}
