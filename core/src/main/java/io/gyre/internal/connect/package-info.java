/** Looking names up, and dialling. */
package io.gyre.internal.connect;
