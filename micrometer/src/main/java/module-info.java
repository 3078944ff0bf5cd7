import org.jspecify.annotations.NullMarked;

/** Gyre's loop statistics as Micrometer meters. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer has only a name for its module
module io.gyre.micrometer {
    requires transitive io.gyre.core;
    requires transitive micrometer.core;

    exports io.gyre.micrometer;
}
