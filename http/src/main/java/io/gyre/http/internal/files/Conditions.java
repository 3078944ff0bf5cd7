package io.gyre.http.internal.files;

import io.gyre.buffer.FileRegion;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.DateLine;
import java.math.BigInteger;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A file's validators, and what they make of a request's conditions and range (RFC 9110, sections 13.2.2 and 14).
 *
 * @param tag a strong entity tag
 * @param modified null if the file's time means nothing
 */
public record Conditions(String tag, @Nullable Instant modified) {
    /** A server may answer several ranges with the whole. */
    private static final Pattern ONE_RANGE = Pattern.compile("(?i)bytes= *(\\d{0,30}) *- *(\\d{0,30})");

    /** The answer to a GET or a HEAD. */
    public Response answer(Request request, Headers about, FileRegion file) {
        Headers asked = request.headers();
        Headers headers = about.with("etag", tag);
        headers = modified == null ? headers : headers.with("last-modified", DateLine.format(modified));
        if (asked.contains("if-match")
                ? !names(asked, "if-match", false)
                : compare(asked.get("if-unmodified-since"), 0) > 0) {
            return Response.ofText(412, "the file has changed\n");
        }
        if (asked.contains("if-none-match")
                ? names(asked, "if-none-match", true)
                : compare(asked.get("if-modified-since"), 1) <= 0) {
            return Response.of(304).headers(headers.without("content-type").without("content-encoding"));
        }
        String range = request.method().equals("GET") ? asked.get("range") : null;
        String version = range == null ? null : asked.get("if-range");
        Response whole = Response.ok().headers(headers).body(file);
        return range == null || (version != null && !version.equals(tag) && compare(version, 1) != 0)
                ? whole
                : part(ONE_RANGE.matcher(range), whole, file);
    }

    private static Response part(Matcher range, Response whole, FileRegion file) {
        if (!range.matches() || (range.group(1) + range.group(2)).isEmpty() || file.size() == 0) {
            return whole;
        }
        long size = file.size();
        boolean suffix = range.group(1).isEmpty();
        long first = suffix ? Math.max(0, size - number(range.group(2))) : number(range.group(1));
        long last = suffix || range.group(2).isEmpty() ? Long.MAX_VALUE : number(range.group(2));
        if (last < first) {
            return whole;
        } else if (first >= size) {
            return Response.ofText(416, "the file has " + size + " bytes\n").header("content-range", "bytes */" + size);
        }
        last = Math.min(last, size - 1);
        return Response.of(206)
                .headers(whole.headers().with("content-range", "bytes " + first + "-" + last + "/" + size))
                .body(file.slice(first, last + 1));
    }

    private static long number(String digits) {
        return new BigInteger(digits).min(BigInteger.valueOf(Long.MAX_VALUE)).longValue();
    }

    private boolean names(Headers asked, String field, boolean weakly) {
        return asked.items(field).stream()
                .anyMatch(item -> item.equals("*") || item.equals(tag) || (weakly && item.equals("W/" + tag)));
    }

    /** How the file's time compares with a date; or {@code otherwise}, if either is missing or malformed. */
    private int compare(@Nullable String date, int otherwise) {
        try {
            return date == null || modified == null
                    ? otherwise
                    : modified.compareTo(DateTimeFormatter.RFC_1123_DATE_TIME.parse(date, Instant::from));
        } catch (DateTimeParseException malformed) {
            return otherwise;
        }
    }
}
