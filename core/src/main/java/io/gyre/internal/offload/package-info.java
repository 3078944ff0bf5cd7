/** The ends of a pipeline that hand its messages to other threads. */
package io.gyre.internal.offload;
