/** Diagnostics, which never throw. */
package io.gyre.internal.log;
