/** The transport over the JDK's selector. */
package io.gyre.internal.nio;
