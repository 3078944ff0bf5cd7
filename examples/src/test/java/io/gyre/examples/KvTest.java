package io.gyre.examples;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.fixtures.Program;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class KvTest {
    private static ExampleProcess kv;

    @BeforeAll
    static void start() throws Exception {
        kv = new ExampleProcess("kv --port 0 --loops 2");
    }

    @AfterAll
    static void stop() throws Exception {
        try (var stopping = kv) {
            assertThat(stopping.output()).doesNotContain("WARNING", "Exception");
        }
    }

    @Test
    void redisCliGetsTheAnswersThatItExpects() throws Exception {
        assertThat(run("redis-cli", "--no-raw", """
                ping
                PING there
                GET a
                SET a 41
                INCR a
                GET a
                INCR b
                DEL a b c
                SET a 9223372036854775807
                INCR a
                SET a 01
                INCR a
                GET
                FLUSHALL
                """)).isEqualTo("""
                PONG
                "there"
                (nil)
                OK
                (integer) 42
                "42"
                (integer) 1
                (integer) 2
                OK
                (error) ERR value is not an integer or out of range
                OK
                (error) ERR value is not an integer or out of range
                (error) ERR wrong number of arguments for 'GET' command
                (error) ERR unknown command 'FLUSHALL'
                """);
    }

    @Test
    void aLargeValueOfEveryByteComesBackUnchanged() throws Exception {
        String value = IntStream.range(0, 256)
                .mapToObj(Character::toString)
                .collect(joining())
                .repeat(4096);
        assertThat(run("redis-cli", "-x SET binary", value)).isEqualTo("OK\n");
        assertThat(run("redis-cli", "--raw GET binary", "").equals(value + "\n"))
                .isTrue();
    }

    @Test
    void subscribersOnEveryLoopGetWhatIsPublishedUntilTheyLeave() throws Exception {
        List<Process> subscribers = new ArrayList<>();
        try {
            for (int i = 0; i < 2; i++) {
                subscribers.add(launch("redis-cli", "--csv SUBSCRIBE news"));
                var lines = subscribers.getLast().inputReader().lines();
                assertThat(lines.anyMatch("\"subscribe\",\"news\",1"::equals)).isTrue();
            }
            assertThat(run("redis-cli", "--raw", "PUBLISH other no\nPUBLISH news yes\n"))
                    .isEqualTo("0\n2\n");
            for (Process subscriber : subscribers) {
                assertThat(subscriber.inputReader().readLine()).isEqualTo("\"message\",\"news\",\"yes\"");
            }
        } finally {
            subscribers.forEach(
                    subscriber -> subscriber.destroyForcibly().onExit().join());
        }
        while (!run("redis-cli", "PUBLISH news anyone", "").equals("0\n")) {
            Thread.sleep(10);
        }
    }

    @Test
    void redisBenchmarkPipelinesWithoutLosingAnIncrement() throws Exception {
        assertThat(run("redis-benchmark", "-t ping,set,get,incr -n 4000 -c 5 -P 16 --csv", ""))
                .contains("\"PING_INLINE\"", "\"PING_MBULK\"", "\"SET\"", "\"GET\"", "\"INCR\"");
        assertThat(run("redis-cli", "GET counter:__rand_int__", "")).isEqualTo("4000\n");
    }

    @Test
    void typedCommandsAreAnsweredInOrderUpToAProtocolError() throws Exception {
        assertThat(converse("SET typed 'a b'\nget typed\r\n*1\r\nPING\r\nPING\r\n"))
                .isEqualTo("+OK\r\n$3\r\na b\r\n-ERR Protocol error: a word must begin with $ and its length\r\n");
    }

    @Test
    void aSubscriberHasALimitedNumberOfTopicsAndFewCommands() throws Exception {
        String topics = IntStream.range(0, 1024).mapToObj(i -> " t" + i).collect(joining());
        assertThat(converse("SUBSCRIBE" + topics + " t0 more\nGET a\nPING\n")).endsWith("""
                $2
                t0
                :1024
                -ERR a client can have only 1024 subscriptions
                -ERR only SUBSCRIBE and PING are allowed after SUBSCRIBE
                *2
                $4
                pong
                $0

                """.replace("\n", "\r\n"));
    }

    private static String converse(String input) throws Exception {
        try (var client = kv.connect()) {
            client.getOutputStream().write(input.getBytes(ISO_8859_1));
            client.shutdownOutput();
            return new String(client.getInputStream().readAllBytes(), ISO_8859_1);
        }
    }

    /** Runs a program to a successful end. Each character of its input and output is one byte. */
    private static String run(String program, String arguments, String input) throws Exception {
        Process process = launch(program, arguments);
        try {
            try (var in = process.getOutputStream()) {
                in.write(input.getBytes(ISO_8859_1));
            }
            String output = new String(process.getInputStream().readAllBytes(), ISO_8859_1);
            assertThat(process.waitFor()).as(output).isZero();
            return output;
        } finally {
            process.destroyForcibly();
        }
    }

    private static Process launch(String program, String arguments) throws Exception {
        return new ProcessBuilder(
                        (Program.find(program) + " -h 127.0.0.1 -p " + kv.port() + " " + arguments).split(" ", -1))
                .redirectErrorStream(true)
                .start();
    }
}
