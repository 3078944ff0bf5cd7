package io.gyre.testkit;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One end of a random connection, with a ledger of what it wrote and read. One thread runs at a time, so each call
 * happens-before the next, and the peer must read the ledger's messages in exactly that order.
 */
final class Side {
    enum Style {
        ON_LOOP,
        OFFLOADED,
        ONE_AT_A_TIME,
        BLOCKING
    }

    final Style style;
    final boolean isServer;
    final List<String> written = new ArrayList<>();
    final Findings findings;
    final RandomScenario scenario;

    Side peer;
    Connection connection;

    /** Null before the first onOpen, and from an upgrade or admit to the next. */
    Channel<String> channel;

    int read;
    int burstLeft;
    boolean paused;
    boolean outputShut;
    boolean sawEof;
    boolean hasHandler;
    CloseReason reason;

    private final String name;
    private final List<CompletableFuture<Void>> receipts = new ArrayList<>();
    private Thread inCall;

    Side(RandomScenario scenario, String name, boolean isServer, Style style) {
        this.scenario = scenario;
        findings = scenario.findings;
        this.name = name;
        this.isServer = isServer;
        this.style = style;
    }

    void check(boolean condition, String fault) {
        findings.check(condition, this, fault);
    }

    void checkNotInCall() {
        check(inCall != Thread.currentThread(), "a callback ran, or a future completed, inside a Channel method");
    }

    /** Calls one of the channel's methods, if there is a channel. */
    void call(String what, Consumer<Channel<String>> method) {
        if (channel != null) {
            findings.note(this, what + " on " + Thread.currentThread().getName());
            inCall = Thread.currentThread();
            method.accept(channel);
            inCall = null;
        }
    }

    boolean write(String prefix) {
        String message = prefix + this + "#" + findings.trace.size() + "x".repeat(scenario.messageSize());
        int before = written.size();
        call("writes " + message.length(), to -> {
            boolean mustRefuse = outputShut || !to.isOpen();
            if (scenario.percent(80) ? to.write(message) : send(to, message)) {
                check(!mustRefuse, "a write was accepted after a close");
                written.add(message);
            }
        });
        return written.size() > before && written.getLast() == message;
    }

    private boolean send(Channel<String> to, String message) {
        var receipt = findings.expect(to.send(message));
        if (receipt.isDone()) {
            check(receipt.isCompletedExceptionally(), "send succeeded before it returned");
            return false;
        }
        receipts.add(receipt);
        receipt.whenComplete((_, _) -> checkNotInCall());
        return true;
    }

    /** Writes as a producer that keeps pace does. Only onWritable calls it again. */
    void produce() {
        while (burstLeft > 0 && channel != null && channel.isWritable()) {
            burstLeft--;
            write("");
        }
    }

    void received(String message) {
        findings.note(this, "reads " + message.length());
        check(!sawEof, "a message came after EOF");
        check(
                read < peer.written.size() && peer.written.get(read).equals(message),
                "message " + read + " is wrong: " + message.substring(0, Math.min(message.length(), 30)));
        read++;
    }

    void pause(boolean on) {
        if (style != Style.BLOCKING) {
            call(on ? "pauses" : "resumes", on ? Channel::pauseReading : Channel::resumeReading);
            paused = on && channel != null;
        }
    }

    void shutdownOutput() {
        call("shuts its output", Channel::shutdownOutput);
        outputShut |= channel != null;
    }

    /** Once all is over. */
    void checkEnd() {
        if (connection == null) {
            return;
        }
        var closed = connection.closed();
        check(closed.isDone(), "the connection never closed");
        check(!hasHandler || style == Style.BLOCKING || reason != null, "onClose never came");
        CloseReason why = closed.getNow(null);
        if (why == null) {
            return;
        }
        check(reason == null || reason.equals(why), "onClose and closed() disagree");
        check(why.kind() != Kind.BAD_INPUT, "it saw bad input: " + why);
        check(!peer.sawEof || peer.read == written.size(), "the peer took a cut stream for a whole one");
        long sent = receipts.stream()
                .takeWhile(receipt -> !receipt.isCompletedExceptionally())
                .count();
        check(why.unsent() || sent == receipts.size(), "a send failed, but the reason says that all was sent");
        check(
                receipts.stream().skip(sent).allMatch(CompletableFuture::isCompletedExceptionally),
                "a send passed a failed one");
    }

    @Override
    public String toString() {
        return name;
    }
}
