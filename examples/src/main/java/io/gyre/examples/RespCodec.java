package io.gyre.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The server's side of Redis's protocol, RESP 2. A command is an array of strings, each after its length; or a line of
 * words, as typed into nc.
 *
 * <p>It consumes what it has understood and remembers where it is, so no byte is looked at twice however the input is
 * split. It checks each length before it waits for that many bytes.
 */
final class RespCodec extends Codec<List<Bytes>, Reply> {
    static final int MAX_LINE_BYTES = 64 * 1024;
    static final int MAX_WORDS = 16 * 1024;
    static final int MAX_COMMAND_BYTES = 16 * 1024 * 1024;

    private static final int NONE = -1;
    private static final short CRLF = '\r' << 8 | '\n';
    private static final Pattern WORD =
            Pattern.compile("\\G\\s*+(?:\"([^\"]*+)\"|'([^']*+)'|([^\\s\"']\\S*+))(?=\\s|$)");

    private List<Bytes> words = List.of();
    private int missingWords;
    private int commandBytes;

    /** The length of the word whose header has been read. */
    private int wordBytes = NONE;

    /** How many bytes are known to hold no line feed. */
    private int searched;

    @Override
    protected @Nullable List<Bytes> decode(Buffer in) throws BadInputException {
        while (missingWords == 0) {
            int length = lineLength(in);
            if (length == NONE) {
                return null;
            }
            if (in.getByte(0) == '*') {
                missingWords = number(in, length, MAX_WORDS, "words in a command");
                words = new ArrayList<>();
                commandBytes = 0;
            } else {
                List<Bytes> typed = split(in.readString(length, ISO_8859_1));
                if (!typed.isEmpty()) {
                    return typed;
                }
            }
        }
        while (missingWords > 0) {
            if (!readWord(in)) {
                return null;
            }
        }
        // An idle connection must not keep its last command alive.
        List<Bytes> command = words;
        words = List.of();
        return command;
    }

    @Override
    protected boolean isInsideMessage() {
        return missingWords > 0;
    }

    private boolean readWord(Buffer in) throws BadInputException {
        if (wordBytes == NONE) {
            int length = lineLength(in);
            if (length == NONE) {
                return false;
            }
            if (in.getByte(0) != '$') {
                throw new BadInputException("a word must begin with $ and its length");
            }
            wordBytes = number(in, length, MAX_COMMAND_BYTES - commandBytes, "more bytes in a command");
            commandBytes += wordBytes;
        }
        if (in.size() < wordBytes + 2) {
            return false;
        }
        words.add(in.readBytes(wordBytes));
        if (in.readShort() != CRLF) {
            throw new BadInputException("a word is longer than its length says");
        }
        wordBytes = NONE;
        missingWords--;
        return true;
    }

    /** The length of the first line with its end, or NONE if that has yet to come. */
    private int lineLength(Buffer in) throws BadInputException {
        int size = Math.min(in.size(), MAX_LINE_BYTES);
        int feed = in.indexOf((byte) '\n', searched, size);
        if (feed < 0 && size == MAX_LINE_BYTES) {
            throw BadInputException.tooLarge("a line is longer than " + MAX_LINE_BYTES + " bytes");
        }
        searched = feed < 0 ? size : 0;
        return feed < 0 ? NONE : feed + 1;
    }

    /** Consumes a line that has a number after its first byte. */
    private static int number(Buffer in, int lineLength, int most, String what) throws BadInputException {
        int end = lineLength - (in.getByte(lineLength - 2) == '\r' ? 2 : 1);
        long value = end > 1 ? 0 : NONE;
        for (int i = 1; i < end && value != NONE && value <= most; i++) {
            int digit = in.getByte(i) - '0';
            value = digit < 0 || digit > 9 ? NONE : 10 * value + digit;
        }
        if (value == NONE) {
            throw new BadInputException("a length is not a number");
        }
        if (value > most) {
            throw BadInputException.tooLarge("there is room for only " + most + " " + what);
        }
        in.skip(lineLength);
        return (int) value;
    }

    private static List<Bytes> split(String line) throws BadInputException {
        List<Bytes> found = new ArrayList<>();
        int end = 0;
        for (Matcher word = WORD.matcher(line); word.find(); end = word.end()) {
            int group = word.start(1) >= 0 ? 1 : word.start(2) >= 0 ? 2 : 3;
            found.add(Bytes.of(word.group(group), ISO_8859_1));
        }
        if (!line.substring(end).isBlank()) {
            throw new BadInputException("a line has unbalanced quotes");
        }
        return found;
    }

    @Override
    protected void encode(Reply reply, Buffer out) {
        switch (reply) {
            case Reply.Status(String text) -> line(out, '+', text);
            case Reply.Failure(String text) -> line(out, '-', text.replaceAll("\\p{Cc}", " "));
            case Reply.Count(long value) -> line(out, ':', Long.toString(value));
            case Reply.Nothing() -> line(out, '$', "-1");
            case Reply.Value(Bytes bytes) ->
                line(out, '$', Integer.toString(bytes.size())).write(bytes).writeShort(CRLF);
            case Reply.Several(List<Reply> items) -> {
                line(out, '*', Integer.toString(items.size()));
                items.forEach(item -> encode(item, out));
            }
        }
    }

    private static Buffer line(Buffer out, char type, String text) {
        return out.writeByte(type).writeString(text, UTF_8).writeShort(CRLF);
    }
}
