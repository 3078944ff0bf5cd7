/** The reverse proxy's way from a server's request to a client's call, and back. */
package io.gyre.http.internal.proxy;
