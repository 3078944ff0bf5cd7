/** How a group's messages reach its members, in order among their other writes. */
package io.gyre.internal.broadcast;
