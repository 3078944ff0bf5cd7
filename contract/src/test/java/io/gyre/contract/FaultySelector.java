package io.gyre.contract;

import java.io.IOException;
import java.io.UncheckedIOException;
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
        return misbehaves() ? 0 : real.select(action, timeoutMillis);
    }

    @Override
    public int selectNow(Consumer<SelectionKey> action) throws IOException {
        return misbehaves() ? 0 : real.selectNow(action);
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
