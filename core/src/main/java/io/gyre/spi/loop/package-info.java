/** Threads, waiting and futures, for Gyre's other modules. */
package io.gyre.spi.loop;
