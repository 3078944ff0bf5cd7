import org.jspecify.annotations.NullMarked;

/** Gyre's loop statistics as Micrometer meters, and its HTTP exchanges as observations. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // Micrometer has only a name for its module
module io.gyre.micrometer {
    requires transitive io.gyre.core;
    requires transitive micrometer.core;
    requires transitive micrometer.observation;
    requires micrometer.commons;
    requires static transitive io.gyre.http;

    exports io.gyre.micrometer;
}
