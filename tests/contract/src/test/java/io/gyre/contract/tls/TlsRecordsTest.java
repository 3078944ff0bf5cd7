package io.gyre.contract.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.testkit.Simulation;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.conscrypt.Conscrypt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The engine works in the middle of buffers that hold other bytes, and its output takes one of two ways by its size.
 */
class TlsRecordsTest {
    private static final List<Integer> SIZES = List.of(1, 300, 8150, 8170, 8188, 8189, 16_380, 16_381, 40_000, 70_000);

    @ParameterizedTest
    @EnumSource
    void recordsOfEverySizeArriveIntactAloneAndBehindUnreadBytes(TlsFlavour flavour) throws Exception {
        assertIntact(flavour.server().build(), flavour.client().build());
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.3", "TLSv1.2"})
    void soTheyDoWithAnotherProvidersEngine(String version) throws Exception {
        SSLContext context = TlsFlavour.context(Conscrypt.newProvider());
        assertIntact(
                ServerTls.builder(context).versions(version).build(),
                ClientTls.builder(context).build());
    }

    private static void assertIntact(ServerTls serverTls, ClientTls clientTls) {
        Simulation.run(2, simulation -> {
            Server server = simulation.serve(
                    p -> p.add(serverTls.stage()).add(Codecs.lengthPrefixed()).handle(Channel::write));
            var echoes = new Buffer();
            // Taking only whole hundreds leaves a remainder for the next record to land behind.
            Channel<Payload> client = simulation.connect(
                    server,
                    p -> p.add(clientTls.stage("localhost"))
                            .handle((_, in) -> echoes.write(in, in.size() / 100 * 100)));
            var sent = new Buffer();
            for (boolean alone : List.of(true, false)) {
                for (int size : SIZES) {
                    byte[] noise = new byte[size];
                    simulation.random().nextBytes(noise);
                    sent.writeInt(size).write(noise);
                    client.write(new Buffer().writeInt(size).write(noise));
                    if (alone) {
                        simulation.runUntilIdle();
                    }
                }
            }
            simulation.runUntilIdle();
            assertThat(echoes.readBytes(echoes.size())).isEqualTo(sent.readBytes(sent.size() / 100 * 100));
        });
    }
}
