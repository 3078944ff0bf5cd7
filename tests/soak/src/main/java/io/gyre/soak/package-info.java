/** A long run of many connections between two JVMs, which checks every byte and watches memory. */
@NullMarked
package io.gyre.soak;

import org.jspecify.annotations.NullMarked;
