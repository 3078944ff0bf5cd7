package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The chat, RPC and offload examples, used as a person would use them. */
class ThreadingExamplesTest {
    /** Someone with nc. */
    private record Person(Socket socket, BufferedReader in) implements AutoCloseable {
        static Person enter(ExampleProcess chat, String name) throws Exception {
            Socket socket = chat.connect();
            var person = new Person(
                    socket, new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8)));
            assertThat(person.in.readLine()).isEqualTo("* your name?");
            person.say(name);
            return person;
        }

        void say(String line) throws IOException {
            socket.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
        }

        String hear() throws IOException {
            String line = in.readLine();
            return "* still here".equals(line) ? hear() : line;
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    @Test
    void chatLogsInBroadcastsBeatsAndSaysGoodbye() throws Exception {
        try (var chat = new ExampleProcess("chat --port 0 --boss 1 --loops 2 --heartbeat-seconds 1")) {
            try (var ann = Person.enter(chat, "ann")) {
                assertThat(ann.hear()).isEqualTo("* welcome, ann; 1 here");
                try (var twin = Person.enter(chat, "ann");
                        var odd = Person.enter(chat, "no spaces")) {
                    assertThat(twin.in.lines()).containsExactly("* that name is taken");
                    assertThat(odd.in.lines()).singleElement().asString().startsWith("* a name is");
                }
                try (var bob = Person.enter(chat, "bob\r\nhi\u001b[2J")) {
                    assertThat(bob.hear()).isEqualTo("* welcome, bob; 2 here");
                    assertThat(List.of(ann.hear(), bob.hear())).containsOnly("bob: hi [2J");
                }
                assertThat(ann.in.readLine()).isEqualTo("* still here");
                chat.stop();
                assertThat(ann.hear()).isEqualTo("* the server is shutting down");
                assertThat(ann.hear()).isNull();
            }
            assertEndsQuietly(chat);
        }
    }

    @Test
    void theRpcClientPrintsTheRepliesAndTheServerDrainsAnOpenSession() throws Exception {
        try (var server = new ExampleProcess("rpc --port 0")) {
            try (var client = new ExampleProcess("rpc-client --port " + server.port() + " one two three")) {
                assertThat(client.exitCode()).as(client.output()).isZero();
                assertThat(client.output().lines()).containsSequence("ONE", "TWO", "THREE");
            }
            try (Socket session = server.connect()) {
                sendFrames(session, List.of("12345678text"));
                assertThat(readFrame(session)).isEqualTo("12345678TEXT");
                server.stop();
                assertThat(session.getInputStream().read()).isEqualTo(-1);
            }
            assertEndsQuietly(server);
        }
    }

    @Test
    void offloadAnswersInOrderAndFinishesDispatchedRequestsWhenStopped() throws Exception {
        try (var server = new ExampleProcess("offload --port 0 --sleep-ms 50")) {
            try (Socket client = server.connect()) {
                List<String> requests =
                        IntStream.range(0, 10).mapToObj(i -> "request " + i).toList();
                long start = System.nanoTime();
                sendFrames(client, requests);
                assertThat(readFrame(client)).isEqualTo(requests.getFirst());
                server.stop();
                for (String request : requests.subList(1, requests.size())) {
                    assertThat(readFrame(client)).isEqualTo(request);
                }
                assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(500));
                assertThat(client.getInputStream().read()).isEqualTo(-1);
            }
            assertEndsQuietly(server);
        }
    }

    private static void sendFrames(Socket socket, List<String> texts) throws IOException {
        var frames = new Buffer();
        texts.forEach(text -> frames.writeInt(text.length()).writeString(text, StandardCharsets.US_ASCII));
        socket.getOutputStream().write(frames.readBytes(frames.size()).toArray());
    }

    private static String readFrame(Socket socket) throws IOException {
        var in = new DataInputStream(socket.getInputStream());
        return new String(in.readNBytes(in.readInt()), StandardCharsets.US_ASCII);
    }

    private static void assertEndsQuietly(ExampleProcess example) throws Exception {
        example.exitCode();
        assertThat(example.output()).doesNotContain("Exception", "Error");
    }
}
