package io.gyre.contract.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;

class EchoTest {
    @OnEveryTransport
    void aLineComesBackAndThenTheLoopSleeps(Rig rig) throws Exception {
        var server = rig.serve(p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write(line)));
        var client = rig.connect(server);
        Wire.write(client, "hello\r\n");
        assertThat(Wire.readLine(client)).isEqualTo("hello");
        Rig.assertSleeps(rig.loop());
    }
}
