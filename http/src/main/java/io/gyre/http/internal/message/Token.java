package io.gyre.http.internal.message;

/** A token of RFC 9110: a method, or the name of a header, an extension or a subprotocol. */
public final class Token {
    /** Its characters besides letters and digits. The dash is last, where a regular expression takes it literally. */
    public static final String PUNCTUATION = "!#$%&'*+.^_`|~-";

    /** As a regular expression. */
    public static final String PATTERN = "[a-zA-Z0-9" + PUNCTUATION + "]++";

    /** In words, for an error message. */
    public static final String RULE = "one or more letters, digits or " + PUNCTUATION;

    private Token() {}
}
