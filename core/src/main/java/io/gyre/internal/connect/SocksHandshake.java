package io.gyre.internal.connect;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks a SOCKS5 proxy for a tunnel (RFC 1928 and 1929). */
public final class SocksHandshake implements Route.Handshake {
    private static final int VERSION = 5;
    private static final int NO_CREDENTIALS = 0;
    private static final int PASSWORD = 2;
    private static final int PASSWORD_VERSION = 1;
    private static final int CONNECT = 1;
    private static final int IPV4 = 1;
    private static final int NAME = 3;
    private static final int IPV6 = 4;
    private static final List<String> REFUSALS = List.of(
            "a general failure",
            "its rules forbid it",
            "the network is unreachable",
            "the host is unreachable",
            "the connection was refused",
            "the time to live expired",
            "it has no CONNECT",
            "it does not know that kind of address");

    private enum Awaited {
        METHOD,
        LOGIN,
        REPLY
    }

    private final String host;
    private final int port;
    private final @Nullable Bytes user;
    private final Bytes password;
    private Awaited awaited = Awaited.METHOD;

    public SocksHandshake(InetSocketAddress target, @Nullable Bytes user, Bytes password) {
        host = Route.hostOf(target);
        port = target.getPort();
        this.user = user;
        this.password = password;
    }

    @Override
    public Bytes begin() {
        return Bytes.copyOf(
                user == null
                        ? new byte[] {VERSION, 1, NO_CREDENTIALS}
                        : new byte[] {VERSION, 2, NO_CREDENTIALS, PASSWORD});
    }

    @Override
    public boolean advance(Buffer in, Buffer out) throws ProtocolException {
        while (in.size() >= 2) {
            int code = Byte.toUnsignedInt(in.getByte(1));
            if (awaited != Awaited.LOGIN && in.getByte(0) != VERSION) {
                throw new ProtocolException("the proxy does not speak SOCKS5");
            }
            if (awaited == Awaited.REPLY) {
                return readReply(in, code);
            }
            in.skip(2);
            if (code == 0) {
                writeRequest(out);
                awaited = Awaited.REPLY;
            } else if (awaited == Awaited.METHOD && code == PASSWORD && user != null) {
                out.writeByte(PASSWORD_VERSION)
                        .writeByte(user.size())
                        .write(user)
                        .writeByte(password.size())
                        .write(password);
                awaited = Awaited.LOGIN;
            } else {
                throw new ProtocolException("the proxy wants other credentials");
            }
        }
        return false;
    }

    private void writeRequest(Buffer out) {
        out.writeByte(VERSION).writeByte(CONNECT).writeByte(0);
        try {
            byte[] address = InetAddress.ofLiteral(host).getAddress();
            out.writeByte(address.length == Integer.BYTES ? IPV4 : IPV6).write(address);
        } catch (IllegalArgumentException aName) {
            out.writeByte(NAME).writeByte(host.length()).writeString(host);
        }
        out.writeShort(port);
    }

    private static boolean readReply(Buffer in, int code) throws ProtocolException {
        if (code != 0) {
            throw new ProtocolException(
                    "the proxy refused: " + (code <= REFUSALS.size() ? REFUSALS.get(code - 1) : "code " + code));
        }
        if (in.size() < 5) {
            return false;
        }
        int length = 4
                + Short.BYTES
                + switch (in.getByte(3)) {
                    case IPV4 -> 4;
                    case IPV6 -> 16;
                    case NAME -> 1 + Byte.toUnsignedInt(in.getByte(4));
                    default -> throw new ProtocolException("the proxy's reply has an unknown kind of address");
                };
        if (in.size() < length) {
            return false;
        }
        in.skip(length);
        return true;
    }
}
