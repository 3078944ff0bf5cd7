/** The socket under a channel. */
package io.gyre.internal.socket;
