/** A call's way to a connection, in any version of HTTP: routes, pools, retries and redirects. */
package io.gyre.http.internal.client;
