package io.gyre.contract.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import io.gyre.channel.Channel;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.TransportKind;
import java.lang.management.ManagementFactory;

class EchoAllocationTest {
    private static final int ROUND_TRIPS = 5000;
    private static final int MAX_WARM_UPS = 20;

    /** The JDK makes a slice for errno in each foreign call, which its compiler mostly, but not always, removes. */
    private static final int SLICE_BYTES = 40;

    private static final int SYSTEM_CALLS = 3;

    @OnEveryTransport
    void aWarmRawEchoAllocatesNothingPerMessageOnIoUring(Rig rig) throws Exception {
        assumeTrue(rig.setup.kind == TransportKind.IO_URING);
        var socket = rig.connect(rig.serve(p -> p.handle(Channel::write)));
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long loopThread = Internals.thread(rig.loop()).threadId();
        byte[] message = Wire.random(64, 1);
        long allocated = Long.MAX_VALUE;
        // The compiler takes an unknown time to warm up, so the first clean batch counts.
        for (int batch = 0; batch < MAX_WARM_UPS && allocated >= ROUND_TRIPS; batch++) {
            long before = threads.getThreadAllocatedBytes(loopThread);
            assertThat(before).as("the loop's allocation count").isPositive();
            for (int i = 0; i < ROUND_TRIPS; i++) {
                socket.getOutputStream().write(message);
                assertThat(socket.getInputStream().readNBytes(message.length)).isEqualTo(message);
            }
            long all = threads.getThreadAllocatedBytes(loopThread) - before;
            long slices = Math.min(SYSTEM_CALLS, (all + ROUND_TRIPS) / (SLICE_BYTES * ROUND_TRIPS));
            allocated = all - slices * SLICE_BYTES * ROUND_TRIPS;
        }
        assertThat(allocated)
                .as("bytes allocated in %d round trips", ROUND_TRIPS)
                .isLessThan(ROUND_TRIPS);
    }
}
