package io.gyre.http.internal.http2;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** HPACK's static table (RFC 7541, appendix A). Its indexes begin at 1. */
final class StaticTable {
    static final int AUTHORITY = 1;
    static final int METHOD_GET = 2;
    static final int METHOD_POST = 3;
    static final int PATH = 4;
    static final int SCHEME_HTTP = 6;
    static final int SCHEME_HTTPS = 7;
    static final int STATUS_200 = 8;
    static final int CONTENT_LENGTH = 28;

    private static final Field[] FIELDS = """
            :authority|:method=GET|:method=POST|:path=/|:path=/index.html|:scheme=http|:scheme=https|:status=200
            :status=204|:status=206|:status=304|:status=400|:status=404|:status=500|accept-charset
            accept-encoding=gzip, deflate|accept-language|accept-ranges|accept|access-control-allow-origin|age|allow
            authorization|cache-control|content-disposition|content-encoding|content-language|content-length
            content-location|content-range|content-type|cookie|date|etag|expect|expires|from|host|if-match
            if-modified-since|if-none-match|if-range|if-unmodified-since|last-modified|link|location|max-forwards
            proxy-authenticate|proxy-authorization|range|referer|refresh|retry-after|server|set-cookie
            strict-transport-security|transfer-encoding|user-agent|vary|via|www-authenticate
            """.lines()
            .flatMap(line -> Arrays.stream(line.split("\\|")))
            .map(entry -> entry.split("=", 2))
            .map(parts -> Field.of(parts[0], parts.length > 1 ? parts[1] : ""))
            .toArray(Field[]::new);

    static final int SIZE = FIELDS.length;

    private static final Map<String, Integer> BY_NAME = IntStream.rangeClosed(1, SIZE)
            .boxed()
            .collect(Collectors.toMap(index -> get(index).name(), index -> index, Math::min));

    private StaticTable() {}

    static Field get(int index) {
        return FIELDS[index - 1];
    }

    /** The first index of a name in lower case, or 0. */
    static int indexOf(String name) {
        return BY_NAME.getOrDefault(name, 0);
    }
}
