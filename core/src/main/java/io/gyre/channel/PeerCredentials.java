package io.gyre.channel;

/**
 * Who was running the other end of a Unix socket when it connected, as the kernel tells it. An immutable value.
 *
 * @param uid the effective user
 * @param gid the effective group
 * @param pid the process, or -1 on NIO, since the JDK does not tell it
 */
public record PeerCredentials(long uid, long gid, long pid) {
    /** A Unix socket has it from the start, if the system tells. */
    public static final Attribute<PeerCredentials> ATTRIBUTE = Attribute.named("peer credentials");

    /**
     * A connection's peer.
     *
     * @throws IllegalStateException if it is not a Unix socket, or the system does not tell
     */
    public static PeerCredentials of(Connection connection) {
        PeerCredentials peer = connection.get(ATTRIBUTE);
        if (peer == null) {
            throw new IllegalStateException(connection + " is not a Unix socket that knows its peer");
        }
        return peer;
    }
}
