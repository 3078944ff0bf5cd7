/** What a loop offers the things that live on it: tasks, wake-ups, settling, and calls from other threads. */
package io.gyre.internal.loop;
