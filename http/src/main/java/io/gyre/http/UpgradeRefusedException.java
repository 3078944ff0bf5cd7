package io.gyre.http;

import java.io.IOException;

/** A server answered a request to switch protocols with an ordinary response. Any thread may use it. */
public final class UpgradeRefusedException extends IOException {
    private final transient Response response;

    /** For the given response. */
    public UpgradeRefusedException(Response response) {
        super("the server did not switch protocols, but answered " + response);
        this.response = response;
    }

    /** What it answered. */
    public Response response() {
        return response;
    }
}
