/** What a transport implements. */
package io.gyre.spi.transport;
