package io.gyre.http.internal.http2;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.internal.message.Fields;
import java.util.List;

/** The frame reader as a server has it, with each frame and the message in it as a value that can be compared. */
public final class FrameTexts extends Codec<Object, Void> {
    private final FrameReader reader;

    public FrameTexts(int maxHeadBytes) {
        reader = new FrameReader(false, maxHeadBytes);
        reader.read(new Buffer()
                .write(Frames.PREFACE)
                .writeInt(Frames.SETTINGS)
                .writeByte(0)
                .writeInt(0));
    }

    @Override
    protected Object decode(Buffer in) throws BadInputException {
        try {
            Frame frame = reader.read(in);
            return frame instanceof Frame.Block block
                    ? meaningOf(block)
                    : frame instanceof Frame.Invalid invalid ? invalid.error().getMessage() : frame;
        } catch (ProtocolError error) {
            throw error.asBadInput();
        }
    }

    /** Whatever is taken for a request must be the same one when it is sent on as HTTP/1.1. */
    private static Object meaningOf(Frame.Block block) {
        try {
            Request request = block.fields().toRequest(block.endsStream(), 1000, null);
            var lines = new Buffer();
            Fields.write(request.headers(), lines);
            String text = lines.readString(lines.size(), ISO_8859_1);
            int[] fields = new int[1];
            request.headers().forEach((_, _) -> fields[0]++);
            if (text.chars().filter(c -> c < ' ' && c != '\t').count() != 2L * fields[0]
                    || !(request.method() + request.target()).matches("[!-~]+")) {
                throw new AssertionError("a field could split a message: " + request);
            }
            return List.of(request.method(), request.target(), request.headers().without("sec-websocket-key"));
        } catch (ProtocolError | HttpException refused) {
            return refused.getMessage();
        }
    }

    @Override
    protected void encode(Void nothing, Buffer out) {
        throw new UnsupportedOperationException("it only decodes");
    }
}
