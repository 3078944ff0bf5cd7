/** The client's transport. Nothing else touches {@code io.grpc.internal}. */
package io.gyre.grpc.internal.channel;
