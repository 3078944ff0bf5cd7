/** What requests and responses are made of, in any version of HTTP: fields, targets and bodies. */
package io.gyre.http.internal.message;
