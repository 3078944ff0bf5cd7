import org.jspecify.annotations.NullMarked;

/** grpc-java's servers and channels on Gyre. */
@NullMarked
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"}) // grpc-java has only names for its modules
module io.gyre.grpc {
    requires transitive io.gyre.http;
    requires transitive io.grpc;
    requires io.grpc.internal;
    requires com.google.common;

    exports io.gyre.grpc;

    provides io.grpc.ServerProvider with
            io.gyre.grpc.GyreServerProvider;
    provides io.grpc.ManagedChannelProvider with
            io.gyre.grpc.GyreChannelProvider;
}
