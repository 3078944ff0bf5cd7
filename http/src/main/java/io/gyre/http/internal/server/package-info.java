/** A request's life on a server, in any version of HTTP. */
package io.gyre.http.internal.server;
