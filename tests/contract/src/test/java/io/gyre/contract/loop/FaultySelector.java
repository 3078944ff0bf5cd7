package io.gyre.contract.loop;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A real selector that can be made to misbehave. */
final class FaultySelector extends AbstractSelector {
    enum Fault {
        RETURNS_NOTHING,
        THROWS
    }

    final AtomicInteger faultyPolls = new AtomicInteger();
    final AtomicInteger splitReports = new AtomicInteger();
    volatile boolean reportsApart;
    private final Selector real = Selector.open();
    private volatile Fault fault;

    FaultySelector() throws IOException {
        super(SelectorProvider.provider());
    }

    void misbehave(Fault how) {
        fault = how;
        real.wakeup();
    }

    @Override
    public int select(Consumer<SelectionKey> action, long timeoutMillis) throws IOException {
        return misbehaves() ? 0 : real.select(key -> report(key, action), timeoutMillis);
    }

    @Override
    public int selectNow(Consumer<SelectionKey> action) throws IOException {
        return misbehaves() ? 0 : real.selectNow(key -> report(key, action));
    }

    /** As on macOS: once for each operation, with a key that shows only the latest. */
    private void report(SelectionKey key, Consumer<SelectionKey> action) {
        if (!reportsApart || !key.isReadable() || !key.isWritable()) {
            action.accept(key);
            return;
        }
        splitReports.incrementAndGet();
        var partial = new PartialKey(key);
        for (int operation : new int[] {SelectionKey.OP_READ, SelectionKey.OP_WRITE}) {
            partial.ready = operation;
            action.accept(partial);
        }
    }

    private static final class PartialKey extends SelectionKey {
        private final SelectionKey whole;
        int ready;

        PartialKey(SelectionKey whole) {
            this.whole = whole;
            attach(whole.attachment());
        }

        @Override
        public int readyOps() {
            return ready;
        }

        @Override
        public SelectableChannel channel() {
            return whole.channel();
        }

        @Override
        public Selector selector() {
            return whole.selector();
        }

        @Override
        public boolean isValid() {
            return whole.isValid();
        }

        @Override
        public void cancel() {
            whole.cancel();
        }

        @Override
        public int interestOps() {
            return whole.interestOps();
        }

        @Override
        public SelectionKey interestOps(int operations) {
            return whole.interestOps(operations);
        }
    }

    private boolean misbehaves() throws IOException {
        Fault how = fault;
        if (how != null) {
            faultyPolls.incrementAndGet();
        }
        if (how == Fault.THROWS) {
            throw new IOException("the selector broke");
        }
        return how != null;
    }

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int interest, Object attachment) {
        try {
            return channel.register(real, interest, attachment);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected void implCloseSelector() throws IOException {
        real.close();
    }

    @Override
    public Set<SelectionKey> keys() {
        return real.keys();
    }

    @Override
    public Selector wakeup() {
        real.wakeup();
        return this;
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        throw new UnsupportedOperationException();
    }

    @Override
    public int selectNow() {
        throw new UnsupportedOperationException();
    }

    @Override
    public int select(long timeoutMillis) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int select() {
        throw new UnsupportedOperationException();
    }
}
