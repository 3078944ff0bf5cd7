package io.gyre.boringssl;

import io.netty.internal.tcnative.SSL;
import io.netty.internal.tcnative.SSLSession;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** The latest session of each of a client's most recent servers. It owns them. Any thread may call it. */
final class SessionCache {
    private static final int MAX_SERVERS = 1024;

    private record Entry(long address, BoringSession.Origin origin) {}

    private final SequencedMap<String, Entry> entries = new LinkedHashMap<>();

    synchronized void put(String server, long session, BoringSession.Origin origin) {
        free(entries.putLast(server, new Entry(session, origin)));
        if (entries.size() > MAX_SERVERS) {
            free(entries.pollFirstEntry().getValue());
        }
    }

    /** Has a connection offer the server's session. Returns how that began, or null if there is none. */
    synchronized BoringSession.@Nullable Origin offer(String server, long ssl) {
        Entry entry = entries.get(server);
        if (entry == null) {
            return null;
        }
        SSL.setSession(ssl, entry.address);
        if (SSLSession.shouldBeSingleUse(entry.address)) {
            free(entries.remove(server));
        }
        return entry.origin;
    }

    synchronized void clear() {
        entries.values().forEach(SessionCache::free);
        entries.clear();
    }

    private static void free(@Nullable Entry entry) {
        if (entry != null) {
            SSLSession.free(entry.address);
        }
    }
}
