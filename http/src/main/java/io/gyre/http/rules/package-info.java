/** What HTTP and WebSocket share. It is not exported. */
package io.gyre.http.rules;
