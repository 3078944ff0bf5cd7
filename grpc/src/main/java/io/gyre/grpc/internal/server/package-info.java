/** The server, on grpc-java's public API. */
package io.gyre.grpc.internal.server;
