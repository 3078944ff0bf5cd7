package io.gyre.http.internal.http1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.client.ClientSettings;
import io.gyre.http.internal.server.ServerSettings;
import org.jspecify.annotations.Nullable;

/** Puts HTTP/1.1 on a pipeline. */
public final class Http1 {
    /** Is offered a server's connection whose input begins as HTTP/2's does. */
    public interface Successor {
        /** Returns the pipeline to take it over, or null. */
        @Nullable
        Initializer of(Connection connection, ServerSettings settings);
    }

    private Http1() {}

    public static ChannelPipeline.Ready<?> server(
            ChannelPipeline<Buffer, Payload> pipeline, ServerSettings settings, @Nullable Successor successor) {
        var codec = new ServerCodec(settings, successor);
        return pipeline.add(codec).handle(new ServerSession(settings, codec));
    }

    public static ChannelPipeline<Void, ClientExchange> client(
            ChannelPipeline<Buffer, Payload> pipeline, ClientSettings settings) {
        var codec = new ClientCodec(settings.maxHeadBytes());
        return pipeline.add(codec).add(new ClientSession(codec, settings.maxBodyBytes(), settings.responseTimeout()));
    }
}
