package io.gyre.tls.spi;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.InetAddress;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.StandardConstants;

/** The names of servers: in certificates, by RFC 9525, and in SNI. A host is in lower-case ASCII, without a final dot. */
public final class HostNames {
    private static final int DNS_NAME = 2;
    private static final int IP_ADDRESS = 7;
    private static final Pattern ADDRESS = Pattern.compile("[\\d.]+|.*:.*");

    private HostNames() {}

    /** Checks that a certificate is for a host. A common name does not count, nor a wildcard inside a label. */
    public static void check(X509Certificate certificate, String host) throws CertificateException {
        boolean address = isAddress(host);
        List<String> names = alternatives(certificate, address ? IP_ADDRESS : DNS_NAME);
        if (address
                ? names.stream().anyMatch(name -> isSameAddress(name, host))
                : names.contains(host) || names.contains(wildcardFor(host))) {
            return;
        }
        String kind = address ? "IP address" : "DNS name";
        throw new CertificateException("the certificate is not for " + host
                + (names.isEmpty()
                        ? ": it has no " + kind + " as a subjectAltName, and a common name does not count"
                        : ", but for "
                                + names.stream()
                                        .limit(10)
                                        .map(HostNames::printable)
                                        .toList()));
    }

    /** A certificate's DNS names, in lower case. */
    public static List<String> of(X509Certificate certificate) throws CertificateParsingException {
        return alternatives(certificate, DNS_NAME);
    }

    /** The one wildcard that covers a host; or the host, if none does. */
    public static String wildcardFor(String host) {
        int dot = host.indexOf('.');
        return dot > 0 ? "*" + host.substring(dot) : host;
    }

    /** What a client sends by SNI: the host, or the empty string for an address. */
    public static String serverName(String host) {
        return isAddress(host) ? "" : host;
    }

    /** A name for SNI as the JDK has it, also one that its own class refuses. None for the empty string. */
    public static List<SNIServerName> indication(String serverName) {
        if (serverName.isEmpty()) {
            return List.of();
        }
        try {
            return List.of(new SNIHostName(serverName));
        } catch (IllegalArgumentException underscore) {
            return List.of(new SNIServerName(StandardConstants.SNI_HOST_NAME, serverName.getBytes(US_ASCII)) {});
        }
    }

    private static boolean isAddress(String host) {
        return ADDRESS.matcher(host).matches();
    }

    private static boolean isSameAddress(String name, String host) {
        try {
            return InetAddress.ofLiteral(name).equals(InetAddress.ofLiteral(host.replaceFirst("%.*", "")));
        } catch (IllegalArgumentException malformed) {
            return false;
        }
    }

    private static List<String> alternatives(X509Certificate certificate, int type) throws CertificateParsingException {
        return Objects.requireNonNullElse(certificate.getSubjectAlternativeNames(), List.<List<?>>of()).stream()
                .filter(name -> name.getFirst().equals(type))
                .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
                .toList();
    }

    private static String printable(String name) {
        return name.replaceAll("[^!-~]", "?");
    }
}
