package io.gyre.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/** A failed system call. It has no stack trace: peers cause these at will, and the trace would only show the loop. */
final class Errno extends SocketException {
    static final int EINTR = 4;
    static final int EIO = 5;
    static final int EAGAIN = 11;
    static final int ENOMEM = 12;
    static final int EBUSY = 16;
    static final int EINVAL = 22;
    static final int ETIME = 62;
    static final int ENOPROTOOPT = 92;
    static final int EAFNOSUPPORT = 97;
    static final int ECONNABORTED = 103;

    static final int ECONNREFUSED = 111;
    static final int EINPROGRESS = 115;
    static final int ECANCELED = 125;

    /** Filled in on demand. A race only looks one up twice. */
    private static final @Nullable String[] TEXTS = new String[256];

    /** Takes a call's result, which is the error's number negated. */
    Errno(long result) {
        super(text(result));
    }

    Errno(String call, long result) {
        super(call + ": " + text(result));
    }

    /** Returns a call's result, or throws if it failed. */
    static int check(String call, long result) throws Errno {
        if (result < 0) {
            throw new Errno(call, result);
        }
        return (int) result;
    }

    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }

    private static String text(long result) {
        int number = (int) -result;
        if (number >= TEXTS.length) {
            return Texts.lookUp(number);
        }
        String text = TEXTS[number];
        if (text == null) {
            text = Texts.lookUp(number);
            TEXTS[number] = text;
        }
        return text;
    }

    /** Linked only when the first error occurs. */
    @SuppressWarnings("restricted")
    private static final class Texts {
        private static final MethodHandle STRERROR = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("strerror"),
                        FunctionDescriptor.of(JAVA_LONG, JAVA_INT));

        static String lookUp(int number) {
            try {
                return Memory.getString((long) STRERROR.invokeExact(number));
            } catch (Throwable e) {
                throw new LinkageError("strerror", e);
            }
        }
    }
}
