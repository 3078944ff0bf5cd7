/** gzip, deflate and zstd, as stages of a pipeline and a piece at a time. */
package io.gyre.compression;
