package io.gyre.websocket;

import io.gyre.channel.BadInputException;

/** The peer broke the protocol, in a way that has a close code. */
final class Violation extends Exception {
    static final int PROTOCOL = 1002;
    static final int BAD_DATA = 1007;
    static final int TOO_LARGE = 1009;

    final int code;

    Violation(int code, String message) {
        super(message, null, false, false);
        this.code = code;
    }

    static Violation tooLarge(int maxMessageBytes) {
        return new Violation(TOO_LARGE, "a message is longer than maxMessageBytes (" + maxMessageBytes + ")");
    }

    static BadInputException noClose() {
        return BadInputException.truncated("the connection ended without a WebSocket Close frame");
    }

    BadInputException asBadInput() {
        String message = String.valueOf(getMessage());
        return code == TOO_LARGE ? BadInputException.tooLarge(message) : new BadInputException(message);
    }
}
