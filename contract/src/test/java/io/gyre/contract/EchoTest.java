package io.gyre.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.codec.Codecs;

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
