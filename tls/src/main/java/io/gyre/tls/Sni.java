package io.gyre.tls;

import io.gyre.buffer.Buffer;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.stage.Detector;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a connection's pipeline by the name that its client asks for, before the handshake. Nothing is consumed, so
 * the pipeline may end TLS itself or pass it on. Any thread may call it.
 */
public final class Sni {
    private Sni() {}

    /**
     * An initializer that builds the pipeline which the function gives for the name, such as {@code routes::get} of a
     * map. The name is in lower case, and empty if the client sent none. With null, the client is refused with an
     * alert. One that sends no TLS hello of up to 16 KiB within 10 seconds is closed.
     */
    public static Initializer route(Function<String, @Nullable Initializer> choice) {
        Objects.requireNonNull(choice, "choice");
        return pipeline -> {
            var name = new AtomicReference<>("");
            return new Detector()
                    .when(
                            in -> look(in, name),
                            next -> orRefusal(choice.apply(name.get()), name.get())
                                    .initialize(next))
                    .initialize(pipeline);
        };
    }

    private static Detector.Match look(Buffer in, AtomicReference<String> name) {
        if (in.getByte(0) != Records.HANDSHAKE) {
            return Detector.Match.NO;
        }
        ClientHello hello = ClientHello.peek(in);
        if (hello == null) {
            return Detector.Match.NOT_YET;
        }
        name.set(hello.serverName());
        return Detector.Match.YES;
    }

    private static Initializer orRefusal(@Nullable Initializer chosen, String name) {
        return chosen != null
                ? chosen
                : pipeline -> pipeline.handle((channel, _) -> {
                    channel.write(Records.fatalAlert(Records.UNRECOGNIZED_NAME));
                    channel.close(CloseReason.of(
                            Kind.HANDSHAKE_FAILED, "no pipeline is chosen for the server name '" + name + "'"));
                });
    }
}
