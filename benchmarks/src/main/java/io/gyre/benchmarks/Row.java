package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import java.util.List;
import java.util.stream.Stream;

/**
 * One line of the scoreboard.
 *
 * @param work what is done, in the table's words
 * @param contenders Gyre first
 * @param lead the target: how many times better than Netty Gyre should be
 * @param ceiling if not 0, the target is instead that Gyre's figure stays below this
 */
record Row(String name, String work, Trial trial, List<Contender> contenders, double lead, double ceiling) {
    Row(String name, double lead, String work, Trial trial) {
        this(name, work, trial, List.of(Contender.GYRE, Contender.NETTY_EPOLL, Contender.NETTY_URING), lead, 0);
    }

    /** This row with more peers. */
    Row beside(Contender... peers) {
        return new Row(
                name,
                work,
                trial,
                Stream.concat(contenders.stream(), Stream.of(peers)).toList(),
                lead,
                ceiling);
    }

    /** This row with Gyre in a JVM that has no native access. Netty keeps its own. */
    Row withoutFlag(double newLead) {
        return variant("-no-flag", "`" + name + "` without the flag", Contender.GYRE_NO_FLAG, newLead);
    }

    /** This row with Gyre on epoll. Netty keeps the better of its transports. */
    Row onEpoll(double newLead) {
        return variant("-epoll", "`" + name + "` on epoll", Contender.GYRE_EPOLL, newLead);
    }

    /** The same TLS work, with the JDK's engine on both sides. */
    Row onJdkTls() {
        return new Row(
                name + "-jdk",
                "`" + name + "`, both on the JDK's engine",
                trial,
                List.of(Contender.GYRE_JDK_TLS, Contender.NETTY_JDK_TLS),
                1,
                0);
    }

    private Row variant(String suffix, String newWork, Contender gyre, double newLead) {
        Stream<Contender> netty = contenders.stream().filter(other -> other.family.equals("Netty"));
        return new Row(
                name + suffix,
                newWork,
                trial,
                Stream.concat(Stream.of(gyre), netty).toList(),
                newLead,
                0);
    }

    Row below(double figure) {
        return new Row(name, work, trial, contenders, lead, figure);
    }
}
