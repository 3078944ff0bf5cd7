/** What an engine must supply, and what it is given. It is for Gyre's own modules. */
package io.gyre.tls.spi;
