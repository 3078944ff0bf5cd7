/** The seam under a pipeline: a stream of bytes that may or may not be a socket. */
package io.gyre.spi.stream;
