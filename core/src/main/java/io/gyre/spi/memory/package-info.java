/** The storage under buffers, and the budget for what peers make a process keep. */
package io.gyre.spi.memory;
