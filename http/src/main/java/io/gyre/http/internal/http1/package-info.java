/** HTTP/1.1 (RFC 9112): syntax, framing and pipelining. */
package io.gyre.http.internal.http1;
