/** What both ends of a call do: frame messages, translate metadata, and pass both between the application and the loop. */
package io.gyre.grpc.internal.call;
