package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The first line of a response, for each status. */
public final class StatusLines {
    static final int COUNT = 1000;

    private static final Map<Integer, String> PHRASES = """
            100 Continue|101 Switching Protocols|103 Early Hints
            200 OK|201 Created|202 Accepted|203 Non-Authoritative Information|204 No Content|205 Reset Content
            206 Partial Content|300 Multiple Choices|301 Moved Permanently|302 Found|303 See Other|304 Not Modified
            307 Temporary Redirect|308 Permanent Redirect|400 Bad Request|401 Unauthorized|402 Payment Required
            403 Forbidden|404 Not Found|405 Method Not Allowed|406 Not Acceptable|407 Proxy Authentication Required
            408 Request Timeout|409 Conflict|410 Gone|411 Length Required|412 Precondition Failed|413 Content Too Large
            414 URI Too Long|415 Unsupported Media Type|416 Range Not Satisfiable|417 Expectation Failed
            421 Misdirected Request|422 Unprocessable Content|426 Upgrade Required|428 Precondition Required
            429 Too Many Requests|431 Request Header Fields Too Large|500 Internal Server Error|501 Not Implemented
            502 Bad Gateway|503 Service Unavailable|504 Gateway Timeout|505 HTTP Version Not Supported
            """.lines()
            .flatMap(line -> Stream.of(line.split("\\|")))
            .collect(Collectors.toMap(entry -> Integer.parseInt(entry.substring(0, 3)), entry -> entry.substring(4)));

    /** Filled in on demand. A race only makes one twice. */
    private static final @Nullable Bytes[] LINES = new Bytes[COUNT];

    private StatusLines() {}

    public static String phrase(int status) {
        return PHRASES.getOrDefault(status, "");
    }

    public static Bytes of(int status) {
        Bytes line = LINES[status];
        if (line == null) {
            line = Bytes.of("HTTP/1.1 " + status + " " + phrase(status) + "\r\n");
            LINES[status] = line;
        }
        return line;
    }
}
