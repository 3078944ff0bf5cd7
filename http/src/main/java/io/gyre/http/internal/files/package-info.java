/** What static files need: media types, conditional requests and ranges. */
package io.gyre.http.internal.files;
