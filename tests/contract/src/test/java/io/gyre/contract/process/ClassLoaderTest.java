package io.gyre.contract.process;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Census;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import java.lang.ref.WeakReference;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Gyre inside an application that has a class loader of its own, as in a Spring Boot jar or a WAR. */
class ClassLoaderTest {
    @OnEveryTransport
    void handlersHaveTheLoaderOfTheGroupsMakerAndAnEndedGroupDoesNotKeepIt(Rig rig) throws Exception {
        var application = new WeakReference<ClassLoader>(startGroupUnderANewLoader(rig));
        BlockingQueue<Boolean> seen = new LinkedBlockingQueue<>();
        Runnable look =
                () -> seen.add(application.refersTo(Thread.currentThread().getContextClassLoader()));
        List<Initializer> pipelines = List.of(
                p -> p.add(Codecs.lines()).handle((_, _) -> look.run()),
                p -> p.add(Codecs.lines()).offload((_, _) -> look.run()),
                p -> p.add(Codecs.lines()).blocking(_ -> look.run()),
                p -> p.add(Codecs.lines()).respond((_, _) -> {
                    look.run();
                    return null;
                }));
        for (Initializer pipeline : pipelines) {
            try (Socket client = rig.connect(rig.serve(pipeline))) {
                Wire.write(client, "\n");
                assertThat(seen.poll(Rig.PATIENCE_SECONDS, SECONDS)).isTrue();
            }
        }
        rig.group().close();
        // The census keeps each thread that it has seen, and only a loop's can be kept through its group.
        Census.forget();
        Rig.await("the loader has been collected", () -> {
            System.gc();
            return application.refersTo(null);
        });
    }

    private static ClassLoader startGroupUnderANewLoader(Rig rig) {
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        ClassLoader application = new ClassLoader(usual) {};
        Thread.currentThread().setContextClassLoader(application);
        rig.group();
        Thread.currentThread().setContextClassLoader(usual);
        return application;
    }
}
