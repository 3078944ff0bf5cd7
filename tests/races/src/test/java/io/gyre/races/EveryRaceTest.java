package io.gyre.races;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Outcome;

/**
 * Runs each race a few times without jcstress: too few to find a rare order, but enough to show that it still works.
 */
class EveryRaceTest {
    private static final int ROUNDS = 10;

    static Stream<Named<Class<?>>> races() {
        return Stream.of(
                        WakeUpRaces.class,
                        WriteOrderRaces.class,
                        TimerRaces.class,
                        MailboxRaces.class,
                        ShutdownRaces.class)
                .flatMap(group -> Stream.of(group.getClasses()))
                .map(race -> Named.of(race.getSimpleName(), race));
    }

    @ParameterizedTest
    @MethodSource("races")
    void endsInAListedOutcome(Class<?> race) throws Exception {
        List<Method> actors = methods(race, Actor.class);
        Method arbiter = methods(race, Arbiter.class).getFirst();
        List<String> listed = Stream.of(race.getAnnotationsByType(Outcome.class))
                .flatMap(outcome -> Stream.of(outcome.id()))
                .toList();
        for (int round = 0; round < ROUNDS; round++) {
            Object state = race.getConstructor().newInstance();
            Object result = arbiter.getParameterTypes()[0].getConstructor().newInstance();
            CompletableFuture.allOf(start(actors.get(0), state, result), start(actors.get(1), state, result))
                    .join();
            arbiter.invoke(state, result);
            assertThat(result.toString()).matches(String.join("|", listed));
        }
    }

    private static CompletableFuture<?> start(Method actor, Object state, Object result) {
        return CompletableFuture.supplyAsync(
                () -> Internals.use(
                        () -> actor.getParameterCount() == 0 ? actor.invoke(state) : actor.invoke(state, result)),
                Thread.ofPlatform().daemon()::start);
    }

    private static List<Method> methods(Class<?> race, Class<? extends Annotation> role) {
        return Stream.of(race.getMethods())
                .filter(method -> method.isAnnotationPresent(role))
                .toList();
    }
}
