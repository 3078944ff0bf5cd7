package io.gyre.soak;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;

/** How a connection is to end, and the only close reason that each side may then see. Its id decides which. */
enum Ending {
    /** The client has all its answers, writes a last message that needs none, and closes at once. */
    CLIENT_CLOSES(Kind.CLOSED, Kind.PEER_CLOSED, Figure.CLOSES),
    /** The client shuts its output behind its last requests, and must still get every answer. */
    CLIENT_HALF_CLOSES(Kind.PEER_CLOSED, Kind.PEER_CLOSED, Figure.HALF_CLOSES),
    /** The server closes right behind its last answer. */
    SERVER_CLOSES(Kind.PEER_CLOSED, Kind.CLOSED, Figure.CLOSES),
    /** The client aborts at the first answer to its last requests. */
    CLIENT_RESETS(Kind.ABORTED, Kind.CONNECTION_LOST, Figure.RESETS),
    /** The server aborts right behind its last answer. */
    SERVER_RESETS(Kind.CONNECTION_LOST, Kind.ABORTED, Figure.RESETS);

    final Kind atClient;
    final Kind atServer;
    final Figure figure;

    Ending(Kind atClient, Kind atServer, Figure figure) {
        this.atClient = atClient;
        this.atServer = atServer;
        this.figure = figure;
    }

    static Ending of(long connection) {
        return values()[Math.floorMod(connection, values().length)];
    }

    /** Whether a side that should see {@code expected} may see this reason. Only a reset may leave output unsent. */
    boolean allows(Kind expected, CloseReason reason) {
        return reason.kind() == expected && (figure == Figure.RESETS || !reason.unsent());
    }
}
