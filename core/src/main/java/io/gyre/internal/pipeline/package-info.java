/** A channel and its parts. Start with {@link io.gyre.internal.pipeline.ChannelCore}. */
package io.gyre.internal.pipeline;
