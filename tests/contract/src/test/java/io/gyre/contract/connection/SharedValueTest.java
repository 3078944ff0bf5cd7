package io.gyre.contract.connection;

import static io.gyre.contract.support.Bulk.KIB;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.io.TempDir;

/** A native transport copies a value once for all the channels that send it, into memory that has other uses too. */
class SharedValueTest {
    private static final int SIZE = 20 * KIB;

    private record Send(Supplier<Payload> payload, Bytes expected) {
        Send(Bytes bytes) {
            this(() -> bytes, bytes);
        }
    }

    @OnEveryTransport
    void eachChannelGetsItsOwnBytesWhateverIsSentBetweenTwoThatShareAValue(Rig rig, @TempDir Path folder)
            throws Exception {
        var shared = new Send(Bytes.copyOf(Wire.random(SIZE, 2)));
        Bytes other = Bulk.noise(SIZE);
        var file = FileRegion.of(Files.write(folder.resolve("file"), other.toArray()));
        List<Send> between = List.of(
                shared,
                new Send(other),
                new Send(other.slice(0, 10)),
                new Send(shared.expected.slice(1, SIZE)),
                new Send(() -> new Buffer().write(other), other),
                new Send(() -> file.slice(0, 100), other.slice(0, 100)),
                new Send(() -> file, other));
        List<Accepted<Buffer, Payload>> members = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            members.add(Accepted.raw(rig, rig.server()));
        }
        for (Send send : between) {
            List<Send> sends = List.of(shared, send, shared);
            members.getFirst().onLoop(() -> {
                for (int i = 0; i < 3; i++) {
                    members.get(i).channel().write(sends.get(i).payload.get());
                }
            });
            for (int i = 0; i < 3; i++) {
                Bulk.expect(members.get(i).peer(), sends.get(i).expected);
            }
        }
    }
}
