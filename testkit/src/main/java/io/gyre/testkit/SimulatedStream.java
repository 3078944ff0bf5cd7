package io.gyre.testkit;

import io.gyre.buffer.Bytes;
import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Moves a simulated connection's bytes, using all the freedom that {@link Stream} gives a transport. What the kernel
 * does and when the loop hears of it are separate steps, so bytes arrive after a pause and sends end after a close.
 */
final class SimulatedStream extends Endpoint implements Stream {

    private final WireEnd socket;
    private final Events events;
    private final ArrayDeque<Runnable> unheard = new ArrayDeque<>();

    private boolean receiving;
    private boolean polled;

    /** The length of a read that has been submitted, and brings its bytes later. */
    private int reading;

    private boolean inputEnded;
    private boolean wantsRoom;
    private boolean sending;
    private @Nullable ByteBuffer unsubmitted;

    SimulatedStream(SimulatedTransport transport, WireEnd socket, Events events) {
        super(transport);
        transport.require(!socket.attached && !socket.isClosed(), "a socket was attached twice, or when closed");
        socket.attached = true;
        this.socket = socket;
        this.events = events;
    }

    @Override
    public void resumeReceiving() {
        checkAttached();
        receiving = true;
    }

    @Override
    public void poll() {
        checkAttached();
        polled = true;
    }

    @Override
    public int undeliveredBytes() {
        return socket.undeliveredBytes();
    }

    @Override
    public int send(Source source, int length, boolean more) throws IOException {
        checkIdle();
        var bytes = ByteBuffer.allocate(length);
        source.copyTo(bytes, 0, length);
        if (more || !choices.pends()) {
            return write(bytes);
        }
        sending = true;
        unsubmitted = bytes;
        return PENDING;
    }

    @Override
    public int forward(Source head, int headLength, ByteBuffer received, int offset, int length) throws IOException {
        checkIdle();
        ByteBuffer both = ByteBuffer.allocate(headLength + length).put(headLength, received, offset, length);
        head.copyTo(both, 0, headLength);
        return write(both);
    }

    @Override
    public int transfer(OpenFile file, long position, int length) throws IOException {
        checkIdle();
        return write(file.read(ByteBuffer.allocate(length), position));
    }

    @Override
    public void awaitSendable() {
        checkAttached();
        wantsRoom = true;
    }

    @Override
    public void shutdownOutput() throws IOException {
        checkIdle();
        socket.shutdownOutput();
    }

    @Override
    public boolean detach(boolean closing) {
        receiving = false;
        wantsRoom = false;
        return detach();
    }

    @Override
    boolean isUrgent() {
        return polled;
    }

    @Override
    boolean isBusy() {
        return sending || reading > 0 || !unheard.isEmpty();
    }

    @Override
    boolean hasWork() {
        return isBusy()
                || polled
                || (receiving && isReadable())
                || (!receiving && !inputEnded && !isDetaching() && socket.hasError())
                || (wantsRoom && socket.isWritableAfter(0));
    }

    @Override
    void work() {
        submit();
        boolean hurried = polled;
        boolean submitted = reading > 0;
        polled = false;
        if (reading == 0 && unheard.isEmpty() && receiving && isReadable()) {
            reading = events.onReadable();
            receiving = reading > 0;
        }
        if (reading > 0 && (hurried || submitted || !choices.pends())) {
            read(reading);
            reading = 0;
        } else if (!receiving && !inputEnded && !isDetaching() && socket.hasError()) {
            IOException error = socket.takeError();
            unheard.add(() -> events.onSendFailed(error));
        }
        if (wantsRoom && socket.isWritableAfter(0)) {
            wantsRoom = false;
            unheard.add(() -> {
                if (!isDetaching()) {
                    events.onSendable();
                }
            });
        }
        while (!unheard.isEmpty() && (hurried || !choices.delays())) {
            // It stays in the queue while it is raised, since its memory is the kernel's until then.
            unheard.getFirst().run();
            unheard.remove();
        }
    }

    @Override
    void onLeft(boolean late) {
        socket.attached = false;
        if (late) {
            events.onDetached();
        }
    }

    private boolean isReadable() {
        return !inputEnded && socket.isReadable();
    }

    private void submit() {
        if (unsubmitted == null) {
            return;
        }
        Runnable outcome = tryToWrite(unsubmitted);
        unsubmitted = null;
        unheard.add(() -> {
            sending = false;
            outcome.run();
        });
    }

    private Runnable tryToWrite(ByteBuffer bytes) {
        try {
            int count = write(bytes);
            return () -> events.onSent(count);
        } catch (IOException e) {
            return () -> events.onSendFailed(e);
        }
    }

    private int write(ByteBuffer bytes) throws IOException {
        int portion = choices.portion(bytes.limit());
        // A send is cut short at will only if the rest is then asked for at once.
        return socket.write(socket.isWritableAfter(portion) ? bytes.limit(portion) : bytes);
    }

    private void read(int most) {
        try {
            Bytes bytes = socket.read(choices.portion(Math.min(most, socket.available())));
            if (bytes != null) {
                unheard.add(() -> deliver(bytes));
                return;
            }
            unheard.add(events::onEndOfInput);
        } catch (IOException e) {
            unheard.add(() -> events.onReceiveFailed(e));
        }
        inputEnded = true;
    }

    /** The memory is spoilt afterwards, so that any use of it shows. */
    private void deliver(Bytes bytes) {
        byte[] memory = bytes.toArray();
        events.onReceived(ByteBuffer.wrap(memory), 0, memory.length);
        Arrays.fill(memory, (byte) 0xdd);
    }

    private void checkIdle() {
        checkAttached();
        transport.require(!sending, "a socket was written to or shut while a send was pending");
    }
}
