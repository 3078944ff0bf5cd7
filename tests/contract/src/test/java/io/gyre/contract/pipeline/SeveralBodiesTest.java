package io.gyre.contract.pipeline;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Codec;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;

class SeveralBodiesTest {
    /** Writes each message twice, between brackets. */
    private static final class Twice extends Codec<Bytes, Bytes> {
        @Override
        protected Bytes decode(Buffer in) {
            return in.readBytes(in.size());
        }

        @Override
        protected void encode(Bytes body, Buffer out) {
            endWith(body, out.writeByte('['));
            endWith(body, out.writeByte('|'));
            out.writeByte(']');
        }
    }

    @OnEveryIo
    void whatACodecWritesAfterABodyFollowsItWhateverItsSize(Rig rig) throws Exception {
        var handler = new Probe<Bytes, Bytes>();
        var accepted =
                Accepted.open(rig, rig.server().pipeline(p -> p.add(new Twice()).handle(handler)), handler);
        for (int size : new int[] {0, 8191, 8192, 50_000}) {
            String body = "b".repeat(size);
            accepted.channel().write(Bytes.of(body));
            Bulk.expect(accepted.peer(), Bytes.of("[" + body + "|" + body + "]"));
        }
    }
}
