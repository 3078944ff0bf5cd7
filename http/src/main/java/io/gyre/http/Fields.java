package io.gyre.http;

/** The header fields that the protocol itself depends on, as bits. */
final class Fields {
    static final int CONTENT_LENGTH = 1;
    static final int TRANSFER_ENCODING = 1 << 1;
    static final int CONNECTION = 1 << 2;
    static final int HOST = 1 << 3;
    static final int DATE = 1 << 4;
    static final int EXPECT = 1 << 5;
    static final int UPGRADE = 1 << 6;

    private static final long HOST_WORD = Syntax.word("host");
    private static final long DATE_WORD = Syntax.word("date");
    private static final long EXPECT_WORD = Syntax.word("expect");
    private static final long UPGRADE_WORD = Syntax.word("upgrade");
    private static final long CONNECTI = Syntax.word("connecti");
    private static final long NNECTION = Syntax.word("nnection");
    private static final long CONTENT = Syntax.word("content-");
    private static final long T_LENGTH = Syntax.word("t-length");

    private Fields() {}

    /** The bit of a name that is a token in a padded array, or 0. */
    static int bitOf(byte[] bytes, int at, int length) {
        long first = Syntax.lowerWord(bytes, at, Math.min(length, Long.BYTES));
        return switch (length) {
            case 4 -> first == HOST_WORD ? HOST : first == DATE_WORD ? DATE : 0;
            case 6 -> first == EXPECT_WORD ? EXPECT : 0;
            case 7 -> first == UPGRADE_WORD ? UPGRADE : 0;
            case 10 -> first == CONNECTI && Syntax.lowerWord(bytes, at + 2, Long.BYTES) == NNECTION ? CONNECTION : 0;
            case 14 -> first == CONTENT && Syntax.lowerWord(bytes, at + 6, Long.BYTES) == T_LENGTH ? CONTENT_LENGTH : 0;
            case 17 -> Syntax.equalsIgnoreCase(bytes, at, "transfer-encoding") ? TRANSFER_ENCODING : 0;
            default -> 0;
        };
    }
}
