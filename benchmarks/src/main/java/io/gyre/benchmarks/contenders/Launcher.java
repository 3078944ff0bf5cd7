package io.gyre.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.grpc.GyreChannelBuilder;
import io.gyre.loop.EventLoopGroup;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.logging.Level;
import java.util.logging.Logger;

/** A contender's process. It answers each line of its input with a line, and ends when that input does. */
public final class Launcher {
    private Launcher() {}

    /** Takes the contender's name. */
    public static void main(String[] args) {
        Logger.getLogger("").setLevel(Level.WARNING);
        var orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try {
            obey(Contender.valueOf(args[0]), orders);
        } catch (Throwable thrown) {
            Logger.getGlobal().log(Level.SEVERE, args[0] + " failed", thrown);
        }
        Runtime.getRuntime().halt(0);
    }

    private static void obey(Contender contender, BufferedReader orders) throws Exception {
        var answers = new Tally();
        for (String order = orders.readLine(); order != null; order = orders.readLine()) {
            String[] words = order.split(" ", 6);
            System.out.println(
                    switch (words[0]) {
                        case "serve" -> serve(contender, words);
                        case "call" -> call(contender, words, answers);
                        case "count" -> answers.count();
                        case "collect" -> liveHeapBytes();
                        default -> throw new IllegalArgumentException(order);
                    });
        }
    }

    private static String serve(Contender contender, String[] words) throws Exception {
        var setup = new Setup(
                Integer.parseInt(words[2]),
                Boolean.parseBoolean(words[3]),
                Path.of(words[5]),
                Integer.parseInt(words[4]));
        Servers servers = Servers.of(contender, setup);
        var ports = new StringJoiner(" ");
        for (String service : words[1].split(",", -1)) {
            ports.add(Integer.toString(servers.bind(Service.valueOf(service))));
        }
        return ports.toString();
    }

    private static String call(Contender contender, String[] words, Tally answers) throws Exception {
        var calling = new Calling(
                Calling.Style.valueOf(words[1]),
                Integer.parseInt(words[2]),
                Integer.parseInt(words[3]),
                Integer.parseInt(words[4]));
        int port = Integer.parseInt(words[5]);
        if (calling.service() == Service.GRPC) {
            callGrpc(contender, calling, port, answers);
            return "calling";
        }
        switch (contender) {
            case GYRE -> new GyreClients(calling, port, answers).start();
            case THREADS -> new ThreadClients(calling, port, answers).start();
            default -> new NettyClients(NettyIo.of(contender), calling, port, answers).start();
        }
        return "calling";
    }

    private static void callGrpc(Contender contender, Calling calling, int port, Tally answers) {
        if (contender == Contender.GYRE) {
            var group = new EventLoopGroup(1);
            GrpcEnds.call(GyreChannelBuilder.forAddress(Setup.HOST, port).group(group), group.next(), calling, answers);
        } else {
            var group = NettyIo.of(contender).group(1);
            GrpcEnds.call(NettyIo.of(contender).grpcChannel(group, port), group, calling, answers);
        }
    }

    private static long liveHeapBytes() {
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
}
