package io.gyre.grpc.internal.server;

import io.grpc.BinaryLog;
import io.grpc.CompressorRegistry;
import io.grpc.DecompressorRegistry;
import io.grpc.HandlerRegistry;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.ServerTransportFilter;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * What a server offers, as its builder had it.
 *
 * @param executor null if callbacks run on the loop
 * @param methods by their paths
 */
public record Services(
        List<ServerServiceDefinition> definitions,
        Map<String, ServerMethodDefinition<?, ?>> methods,
        @Nullable HandlerRegistry fallback,
        List<ServerInterceptor> interceptors,
        List<ServerStreamTracer.Factory> tracers,
        List<ServerTransportFilter> filters,
        @Nullable BinaryLog binaryLog,
        @Nullable Executor executor,
        @Nullable ServerCallExecutorSupplier callExecutors,
        CompressorRegistry compressors,
        DecompressorRegistry decompressors,
        int maxMessageBytes) {

    public static Map<String, ServerMethodDefinition<?, ?>> byPath(Collection<ServerServiceDefinition> definitions) {
        Map<String, ServerMethodDefinition<?, ?>> methods = new HashMap<>();
        definitions.forEach(service -> service.getMethods()
                .forEach(
                        method -> methods.put("/" + method.getMethodDescriptor().getFullMethodName(), method)));
        return methods;
    }

    /** The interceptor that was added last is the outermost. */
    <Q, R> ServerMethodDefinition<?, ?> wrap(ServerMethodDefinition<Q, R> method) {
        ServerCallHandler<Q, R> handler = method.getServerCallHandler();
        for (ServerInterceptor interceptor : interceptors) {
            ServerCallHandler<Q, R> inner = handler;
            handler = (call, headers) -> interceptor.interceptCall(call, headers, inner);
        }
        ServerMethodDefinition<Q, R> intercepted =
                interceptors.isEmpty() ? method : method.withServerCallHandler(handler);
        return binaryLog == null ? intercepted : binaryLog.wrapMethodDefinition(intercepted);
    }
}
