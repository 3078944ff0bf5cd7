/** The engine, which is not exported. Its classes are public, with private fields: the module is the wall. */
package io.gyre.internal;
