package io.gyre.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;

/** Splits PEM into its blocks, however it has been pasted. DER counts as one block. */
final class Pem {
    static final String BEGIN = "-----BEGIN ";

    private static final int SEQUENCE = 0x30;
    private static final Pattern END = Pattern.compile("-----END ");

    private Pem() {}

    static List<PemObject> blocks(byte[] bytes) throws IOException {
        String text = new String(bytes, UTF_8);
        if (bytes.length > 0 && bytes[0] == SEQUENCE && !text.contains(BEGIN)) {
            return List.of(new PemObject(typeOf(ASN1Sequence.getInstance(bytes)), bytes));
        }
        if (!text.contains(BEGIN) && text.replace("\0", "").contains(BEGIN)) {
            throw new IOException("it is in UTF-16; save it as UTF-8");
        }
        // The reader wants each boundary and header on a line of its own, and passes over a block that lacks that.
        String lines = text.replaceAll("\\\\+[nr]", "\n")
                .replaceAll("-----(BEGIN|END) [A-Z0-9 #]+-----|(Proc-Type|DEK-Info): *\\S+", "\n$0\n")
                .replaceAll("(?m)^\\h+", "");
        List<PemObject> blocks = new ArrayList<>();
        try (var reader = new PemReader(new StringReader(lines))) {
            for (PemObject block = reader.readPemObject(); block != null; block = reader.readPemObject()) {
                blocks.add(block);
            }
        }
        if (END.matcher(lines).results().count() > blocks.size()) {
            throw new IOException("a block has no -----BEGIN line");
        }
        return blocks;
    }

    /** The library's object for a certificate or a key. */
    static Object parse(PemObject block) throws IOException {
        try (var parser = new PEMParser(new StringReader("")) {
            @Override
            public PemObject readPemObject() {
                return block;
            }
        }) {
            return parser.readObject();
        }
    }

    /** DER has no label, but the first two fields tell the structures apart. */
    private static String typeOf(ASN1Sequence fields) throws IOException {
        Object second = fields.getObjectAt(1);
        return switch (fields.getObjectAt(0)) {
            case ASN1ObjectIdentifier _ -> "PKCS7";
            case ASN1Integer version
            when version.hasValue(3) -> throw new IOException("it is PKCS#12, which the method pkcs12 reads");
            case ASN1Integer _ when second instanceof ASN1Integer -> "RSA PRIVATE KEY";
            case ASN1Integer _ when second instanceof ASN1OctetString -> "EC PRIVATE KEY";
            case ASN1Integer _ -> "PRIVATE KEY";
            default -> second instanceof ASN1OctetString ? "ENCRYPTED PRIVATE KEY" : "CERTIFICATE";
        };
    }
}
