package io.gyre.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads both versions of HAProxy's PROXY protocol, and writes version 2. */
final class ProxyCodec extends Codec<ProxyHeader, ProxyHeader> {
    private static final Bytes V1 = Bytes.of("PROXY ");
    private static final Bytes V2 = Bytes.of("\r\n\r\n\0\r\nQUIT\n");
    private static final int MAX_LINE_BYTES = 107;
    private static final int FIXED_BYTES = 16;
    private static final int LOCAL = 0x20;
    private static final int PROXY = 0x21;
    private static final int STREAM = 1;
    private static final int CHECKSUM = 3;
    private static final int PADDING = 4;

    /** By family: unspecified, IPv4, IPv6, Unix. */
    private static final int[] ADDRESSES_BYTES = {0, 12, 36, 216};

    private static final String PORT = "(0|[1-9]\\d{0,4})";
    private static final Pattern LINE = Pattern.compile(
            "PROXY TCP[46] ([\\p{XDigit}:.]+) ([\\p{XDigit}:.]+|unix:.*) " + PORT + " " + PORT + "\r\n");
    private static final Pattern V4 = Pattern.compile("((0|[1-9]\\d{0,2})\\.){3}(0|[1-9]\\d{0,2})");
    private static final ProxyHeader UNKNOWN = new ProxyHeader(null, null, Map.of());

    @Override
    protected @Nullable ProxyHeader decode(Buffer in) throws BadInputException {
        if (Detector.Match.prefix(V2, in) != Detector.Match.NO) {
            return in.size() < FIXED_BYTES ? null : decodeBinary(in);
        }
        if (Detector.Match.prefix(V1, in) == Detector.Match.NO) {
            throw new BadInputException("the connection does not begin with a PROXY header");
        }
        int feed = in.indexOf((byte) '\n', 0, Math.min(in.size(), MAX_LINE_BYTES));
        if (feed < 0 && in.size() >= MAX_LINE_BYTES) {
            throw bad("has no end within " + MAX_LINE_BYTES + " bytes");
        }
        return feed < 0 ? null : parse(in.readString(feed + 1, ISO_8859_1));
    }

    private static ProxyHeader parse(String line) throws BadInputException {
        if (line.startsWith("PROXY UNKNOWN") && line.endsWith("\r\n")) {
            return UNKNOWN;
        }
        Matcher parts = LINE.matcher(line);
        if (!parts.matches()) {
            throw bad("is not a line of version 1");
        }
        // Behind another proxy, nginx names that one's client beside its own address, which may be of any family.
        InetSocketAddress client = parse(parts.group(1), parts.group(3));
        String server = parts.group(2).startsWith("unix:") ? "0.0.0.0" : parts.group(2);
        return new ProxyHeader(client, parse(server, parts.group(4)), Map.of());
    }

    private static InetSocketAddress parse(String host, String port) throws BadInputException {
        try {
            if (host.contains(":") || V4.matcher(host).matches()) {
                return new InetSocketAddress(InetAddress.ofLiteral(host), Integer.parseInt(port));
            }
        } catch (IllegalArgumentException outOfRange) {
            // As below.
        }
        throw bad("has the bad address " + host + " port " + port);
    }

    private static @Nullable ProxyHeader decodeBinary(Buffer in) throws BadInputException {
        int command = Byte.toUnsignedInt(in.getByte(12));
        int family = Byte.toUnsignedInt(in.getByte(13)) >>> 4;
        int transport = in.getByte(13) & 0xf;
        int length = Short.toUnsignedInt(in.getShort(14));
        if (command != LOCAL && command != PROXY) {
            throw bad("has the unknown version and command 0x" + Integer.toHexString(command));
        }
        if (command == PROXY
                && (family >= ADDRESSES_BYTES.length || transport > 2 || length < ADDRESSES_BYTES[family])) {
            throw bad("has an unknown family, or is too short for its addresses");
        }
        if (in.size() < FIXED_BYTES + length) {
            return null;
        }
        byte[] header = in.readBytes(FIXED_BYTES + length).toArray();
        if (command == LOCAL || family == 0) {
            return UNKNOWN;
        }
        Map<Integer, Bytes> fields = fields(header, FIXED_BYTES + ADDRESSES_BYTES[family]);
        if (family > 2 || transport != STREAM) {
            return new ProxyHeader(null, null, fields);
        }
        int size = family == 1 ? 4 : 16;
        int ports = FIXED_BYTES + 2 * size;
        return new ProxyHeader(
                address(header, FIXED_BYTES, size, ports),
                address(header, FIXED_BYTES + size, size, ports + 2),
                fields);
    }

    private static InetSocketAddress address(byte[] header, int at, int size, int portAt) throws BadInputException {
        try {
            var host = InetAddress.getByAddress(Arrays.copyOfRange(header, at, at + size));
            return new InetSocketAddress(host, ByteBuffer.wrap(header).getChar(portAt));
        } catch (UnknownHostException wrongLength) {
            throw new IllegalStateException(wrongLength);
        }
    }

    private static Map<Integer, Bytes> fields(byte[] header, int from) throws BadInputException {
        Map<Integer, Bytes> fields = new HashMap<>();
        var rest = ByteBuffer.wrap(header).position(from);
        int checksumAt = -1;
        while (rest.hasRemaining()) {
            if (rest.remaining() < 3 || rest.getChar(rest.position() + 1) > rest.remaining() - 3) {
                throw bad("has a field that runs past its end");
            }
            int type = Byte.toUnsignedInt(rest.get());
            int size = rest.getChar();
            if (type == CHECKSUM) {
                if (size != Integer.BYTES) {
                    throw bad("has a checksum of " + size + " bytes");
                }
                checksumAt = rest.position();
            } else if (type != PADDING) {
                fields.putIfAbsent(type, Bytes.copyOf(header, rest.position(), size));
            }
            rest.position(rest.position() + size);
        }
        if (checksumAt >= 0) {
            int claimed = rest.getInt(checksumAt);
            var checksum = new CRC32C();
            checksum.update(rest.putInt(checksumAt, 0).array());
            if ((int) checksum.getValue() != claimed) {
                throw bad("has a wrong checksum");
            }
        }
        return fields;
    }

    @Override
    protected void encode(ProxyHeader header, Buffer out) {
        InetSocketAddress client = header.client();
        InetSocketAddress server = header.server();
        if (client == null || server == null) {
            out.write(V2).writeByte(LOCAL).writeByte(0).writeShort(0);
            return;
        }
        boolean v4 = client.getAddress() instanceof Inet4Address && server.getAddress() instanceof Inet4Address;
        int start = out.write(V2)
                .writeByte(PROXY)
                .writeByte((v4 ? 0x10 : 0x20) | STREAM)
                .writeShort(0)
                .size();
        for (InetSocketAddress address : List.of(client, server)) {
            if (address.isUnresolved()) {
                throw new IllegalArgumentException("a PROXY header cannot hold the unresolved " + address);
            }
            if (!v4 && address.getAddress() instanceof Inet4Address) {
                out.writeLong(0).writeInt(0xffff);
            }
            out.write(address.getAddress().getAddress());
        }
        out.writeShort(client.getPort()).writeShort(server.getPort());
        new TreeMap<>(header.fields()).forEach((type, value) -> {
            if (type < 0 || type > 0xff || type == CHECKSUM || out.size() - start + 3 + value.size() > 0xffff) {
                throw new IllegalArgumentException(
                        "a PROXY header has no room for " + value.size() + " bytes of type " + type);
            }
            out.writeByte(type).writeShort(value.size()).write(value);
        });
        out.setShort(start - 2, out.size() - start);
    }

    private static BadInputException bad(String what) {
        return new BadInputException("the PROXY header " + what);
    }
}
