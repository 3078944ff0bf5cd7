package io.gyre.grpc.internal.channel;

import io.gyre.channel.Bootstrap;
import io.gyre.http.internal.client.ClientSettings;
import io.gyre.loop.EventLoopGroup;
import io.gyre.tls.ClientTls;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A channel's settings that concern its connections. */
public record TransportSettings(
        @Nullable EventLoopGroup group,
        Consumer<Bootstrap> options,
        @Nullable ClientTls tls,
        ClientSettings http,
        int maxMessageBytes) {}
