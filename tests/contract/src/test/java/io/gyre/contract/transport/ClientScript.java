package io.gyre.contract.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.contract.support.Wire;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;

/**
 * What one client does, drawn from a seed: it sends frames in arbitrary pieces, pauses, and leaves at any byte.
 *
 * @param frames the frames that it sends whole
 * @param pieces its writes, which may end inside a further frame
 * @param answered whether the server replies. Without replies, only a read can find a reset
 */
record ClientScript(List<Bytes> frames, List<Piece> pieces, boolean cut, boolean answered, Ending ending) {
    enum Ending {
        FIN,
        RESET,
        FIN_THEN_RESET
    }

    record Piece(Bytes bytes, int pauseMillis) {}

    static ClientScript draw(Random random) {
        var wire = new Buffer();
        List<Bytes> frames = new ArrayList<>();
        for (int count = random.nextInt(5); count > 0; count--) {
            frames.add(Bytes.copyOf(Wire.random(random.nextInt(1 << random.nextInt(1, 18)), random.nextLong())));
            wire.writeInt(frames.getLast().size()).write(frames.getLast());
        }
        boolean cut = random.nextBoolean();
        if (cut) {
            wire.write(new Buffer().writeInt(100).write(new byte[99]), random.nextInt(1, 104));
        }
        List<Piece> pieces = new ArrayList<>();
        pieces.add(new Piece(Bytes.EMPTY, pause(random)));
        while (!wire.isEmpty()) {
            int size = random.nextBoolean() ? wire.size() : random.nextInt(wire.size()) + 1;
            pieces.add(new Piece(wire.readBytes(size), pause(random)));
        }
        return new ClientScript(frames, pieces, cut, random.nextBoolean(), Ending.values()[random.nextInt(3)]);
    }

    private static int pause(Random random) {
        return random.nextInt(3) == 0 ? random.nextInt(1, 20) : 0;
    }

    /** Plays it on a connected socket. A client that leaves with a FIN also checks its replies. */
    void play(Socket socket) throws Exception {
        for (Piece piece : pieces) {
            socket.getOutputStream().write(piece.bytes.toArray());
            Thread.sleep(piece.pauseMillis);
        }
        if (ending != Ending.RESET) {
            socket.shutdownOutput();
        }
        if (ending == Ending.FIN) {
            assertThat(socket.getInputStream().readAllBytes()).hasSize(answered ? frames.size() * Integer.BYTES : 0);
        }
        Wire.reset(socket);
    }

    /** The ways in which a handler may see it end. A reset overtakes a FIN or not, as timing has it. */
    Set<String> rightEndings() {
        String afterFin = cut ? "all frames, error, TRUNCATED" : "all frames, eof, PEER_CLOSED";
        String afterReset = "CONNECTION_LOST";
        return switch (ending) {
            case FIN -> Set.of(afterFin);
            case RESET -> Set.of(afterReset);
            case FIN_THEN_RESET -> Set.of(afterFin, afterReset, "all frames, eof, CONNECTION_LOST");
        };
    }

    @Override
    public String toString() {
        return frames.size() + (cut ? " frames and a part" : " frames") + (answered ? ", answered, " : ", ") + ending;
    }
}
