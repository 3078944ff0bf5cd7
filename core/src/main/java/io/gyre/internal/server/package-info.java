/** Listening, accepting, admission and a server's shutdown. */
package io.gyre.internal.server;
